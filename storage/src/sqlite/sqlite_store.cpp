#include "tickd/storage/sqlite_store.hpp"

#include <utility>

#include <fmt/core.h>

#include "sql/order_tables.hpp"
#include "sql/sql_database.hpp"
#include "sqlite/schema.hpp"
#include "sqlite/state_file.hpp"
#include "sqlite/task_file.hpp"

namespace tickd {
namespace {

using sqlite::StateFile;

class TwoFileStore final : public sql::SqlDatabase<SqliteStore> {
 public:
  TwoFileStore(const DatabaseFiles& files, const SqliteOptions& options)
      : files_(files),
        manages_(options.mode == SqliteOptions::Mode::manage),
        tasks_(files, options),
        state_(manages_ ? StateFile::manage(files.state)
                        : StateFile::inspect(files.state, tasks_.database_id())) {
    pair_files(options.now, tasks_.is_new());
  }

  Edits refresh(Instant now) override {
    // What has been found stays pending until it is returned, so that a throw loses none of it.
    if (manages_ && !state_->is_in_place()) restore_state_file();
    tasks_.refresh(now, pending_);
    edits_seen_ = tasks_.watch().position();
    if (pending_.extent == Edits::Extent::unknown) {
      requests_done_ = 0;
      pair_files(now, false);
    }
    has_requests_ |= pending_.has_orders || pending_.extent != Edits::Extent::listed;
    return std::exchange(pending_, {});
  }

  void release() noexcept override {
    tasks_.release();
    state_->release();
  }

  [[nodiscard]] Provenance provenance() const override { return provenance_; }

  std::vector<Pause> pauses() override { return sql::read_pauses(tasks_.connection()); }

  HeadStart head_start(Instant due_by, std::size_t limit) override {
    HeadStart head{.due = state().due_by(due_by, limit)};
    if (const auto seen = state_->edits_seen()) head.edited = tasks_.watch().edited_after(*seen, limit);
    return head;
  }

  std::vector<Summons> pending_summonses(Instant now, std::size_t limit) override {
    std::vector<Summons> pending = state().pending_summonses(limit);
    if (has_requests_) add_fresh_requests(now, limit, pending);
    return pending;
  }

  void dismiss(std::span<const Summons> summonses) override { state_->dismiss(summonses); }

  std::vector<bool> commit(std::span<Decision* const> decisions) override {
    return state_->commit(decisions, edits_seen_);
  }

  Swept sweep(const Retention& retention, Instant now, std::int64_t limit) override {
    return state_->sweep(retention, now, limit);
  }

  void check_integrity() override {
    tasks_.check_integrity();
    state_->check_integrity();
  }

  void copy_to(const DatabaseFiles& copy) override {
    tasks_.connection().copy_to(copy.tasks);
    if (!state_->is_in_memory()) state_->copy_to(copy.state);
  }

  Instant now() override { return current_instant(); }
  TaskEditor& editor() override { return tasks_.editor(); }
  Records& records() override { return state_->records(); }

 private:
  sql::TaskRows& rows() override { return tasks_.table(); }
  sql::StateReader& state() override { return state_->reader(); }

  void add_fresh_requests(Instant now, std::size_t limit, std::vector<Summons>& into) {
    for (bool found = false; !found && has_requests_;) {
      std::vector<Summons> requests =
          sql::read_requests(tasks_.connection(), "id > ?1", requests_done_, limit);
      has_requests_ = !requests.empty();
      for (Summons& request : requests) {
        const bool is_fresh = std::chrono::abs(now - *request.requested_at) <= kRequestLifetime &&
                              !records().answer_to(request);
        found |= is_fresh;
        if (!found) requests_done_ = request.id;
        if (is_fresh) into.push_back(std::move(request));
      }
    }
  }
  void pair_files(Instant now, bool tasks_are_new) {
    const std::uint64_t database_id = tasks_.database_id();
    const std::optional<Provenance> known = state_->provenance();
    if (known && known->database_id == database_id) {
      provenance_ = *known;
      return;
    }
    Provenance paired{.database_id = database_id};
    if (const std::optional<TaskId> last_id = tasks_are_new ? std::nullopt : tasks_.table().highest_id()) {
      paired.state_lost_at = now;
      paired.last_id_at_loss = *last_id;
    }
    state_->pair(paired, now);
    provenance_ = paired;
    if (!paired.state_lost_at) return;
    pending_.notices.push_back(
        fmt::format("{} {}; one-shots already past are recorded as missed, since they may have run",
                    files_.state.string(), known ? "belonged to another task file" : "was missing"));
  }

  void restore_state_file() {
    state_->write_back();
    state_ = StateFile::manage(files_.state);
    pending_.notices.push_back(files_.state.string() +
                               " or its -wal or -shm was deleted while in use; it has been written again");
  }

  DatabaseFiles files_;
  bool manages_;
  sqlite::TaskFile tasks_;
  std::unique_ptr<StateFile> state_;
  Provenance provenance_;
  Edits pending_;
  std::int64_t edits_seen_ = 0;
  std::int64_t requests_done_ = 0;  // Those up to this id are answered or stale.
  bool has_requests_ = true;        // There may be some after it.
};

}  // namespace

void SqliteStore::check_not_newer(const DatabaseFiles& files) {
  for (const std::filesystem::path& path : {files.tasks, files.state}) {
    if (!exists(path)) continue;
    sqlite::Connection connection(path);
    sqlite::check_not_newer(connection);
  }
}

std::unique_ptr<SqliteStore> SqliteStore::open(const DatabaseFiles& files, const SqliteOptions& options) {
  return std::make_unique<TwoFileStore>(files, options);
}

}  // namespace tickd
