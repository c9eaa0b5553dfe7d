#pragma once

#include <atomic>
#include <functional>

#include "tickd/config/settings.hpp"
#include "tickd/storage/edits.hpp"
#include "tickd/text.hpp"

namespace tickd {

enum class State : std::uint8_t {
  scheduled,
  running,
  waiting,
  paused,
  idle,
  finished,
  never,
  disabled,
  invalid
};

inline constexpr std::array<std::string_view, 9> kStateNames{
    "scheduled", "running", "waiting", "paused", "idle", "finished", "never", "disabled", "invalid"};

constexpr std::string_view to_string(State state) { return kStateNames[static_cast<std::size_t>(state)]; }

/// Throws InvalidValue.
inline State parse_state(std::string_view text) {
  return static_cast<State>(parse_keyword(text, kStateNames));
}

/// A row, and where its task stands.
struct TaskView {
  OwnedRow row;
  Task task;
  Progress progress;
  State state = State::idle;
  std::optional<Instant> next_at;  ///< With no daemon it may be past: the first slot not yet accounted for.
  std::optional<Pause> pause;
  bool is_stuck = false;
};

/// A database as people see it, which every operation works on. It needs no daemon: the rules that one would
/// apply are applied here.
class Catalog {
 public:
  /// Throws Error if there is no such database.
  /// Within the daemon, `serving` says whether it still is.
  explicit Catalog(const Settings& settings, const std::atomic<bool>* serving = nullptr);

  /// Moves on to the latest commits, and to the present.
  void refresh();

  /// Runs `work` in one write transaction, which is kept if that returns true.
  void edit(const std::function<bool()>& work);

  TaskView view(TaskId id);
  /// Of a row that need not be stored.
  TaskView view_of(OwnedRow row);
  /// Throws NoSuchTask.
  TaskView find(std::string_view name_or_id) { return view(find_task(*store_, name_or_id)); }
  /// As `find`, and also of a deleted task whose history is still kept.
  TaskView find_even_deleted(std::string_view name_or_id);
  TaskKey key_of(std::string_view name_or_id) { return find_even_deleted(name_or_id).progress.key; }
  /// In order of id.
  void for_each(const std::function<void(const TaskView&)>& visit);

  /// The next times at which the task starts by its schedule.
  std::vector<Instant> coming_starts(const TaskView& view, std::size_t count);
  std::vector<RunRecord> history(const TaskView& view, std::size_t limit);
  /// The one that finished last.
  std::optional<RunRecord> last_run(const TaskView& view) {
    return view.progress.last_finished_run == 0 ? std::nullopt
                                                : records().find_run(view.progress.last_finished_run);
  }
  [[nodiscard]] std::vector<Pause> active_pauses() const;

  bool is_served() { return is_cluster() ? !nodes().empty() : lock_holder().has_value(); }
  /// Those that serve it now.
  std::vector<NodeRecord> nodes();
  /// Throws Error if nothing does.
  void require_server();

  /// For checking edits. What will serve a database that has never been served is not known.
  [[nodiscard]] Host host_for_edits() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_cluster() const { return is_url(name_); }
  [[nodiscard]] const Host& host() const { return host_; }
  [[nodiscard]] Instant now() const { return now_; }
  Database& store() { return *store_; }
  Records& records() { return store_->records(); }

 private:
  [[nodiscard]] std::optional<pid_t> lock_holder() const;
  Situation situation_of(const Task& task, const Progress& progress);
  Progress progress_of(const Task& task, std::optional<Progress> by_id);
  void assess(TaskView& view, std::optional<Progress> by_id);

  std::string name_;
  const std::atomic<bool>* serving_;
  std::unique_ptr<Database> store_;
  Instant now_;
  Host host_;
  bool was_served_ = false;
  std::uint64_t boot_;
  Pauses pauses_;
  std::vector<const Pause*> found_pauses_;
};

}  // namespace tickd
