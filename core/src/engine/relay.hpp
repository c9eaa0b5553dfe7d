#pragma once

#include <map>

#include "engine/agenda.hpp"
#include "tickd/engine/observer.hpp"
#include "tickd/engine/store.hpp"

namespace tickd {

/// Carries summonses between tasks: it adds them to the decision that causes them, and in a later step hands
/// them to the tasks that they call on.
class Relay {
 public:
  Relay(Store& store, Observer& observer) : store_(store), observer_(observer) {}

  /// After the rows have changed.
  void look_for_chains() { has_chains_ = store_.has_chains(); }

  /// Says that the Store may have summonses.
  void expect() { expecting_ = true; }
  [[nodiscard]] bool is_expecting() const { return expecting_; }

  /// Reads a share of the summonses, and adds an errand for each task that they call on and that `is_wanted`.
  void fetch(Instant now, std::vector<Errand>& errands, const std::function<bool(TaskId)>& is_wanted);
  [[nodiscard]] std::span<const Summons> fetched_for(TaskId id) const;

  /// Answers those of the last `fetch` whose task is gone.
  void dismiss_undeliverable();

  /// Adds the summonses that the decision's ended slots and troubles call for.
  void pass_on(const Task* task, Decision& decision, Instant now);

  /// As of the last time that the rows could be read.
  [[nodiscard]] bool may_have_followers(std::string_view name) const { return has_chains_ && !name.empty(); }
  std::vector<Follower> followers_of(std::string_view name);

 private:
  std::optional<TaskId> target_of(const Summons& summons);
  void report_undeliverable(const Summons& summons);
  void summon_followers(const Task* task, Decision& decision);
  std::optional<Run> run_behind(const Trouble& trouble, const Decision& decision);

  Store& store_;
  Observer& observer_;
  bool has_chains_ = false;
  bool expecting_ = false;
  std::map<TaskId, std::vector<Summons>> fetched_;
  std::vector<Summons> undeliverable_;
};

}  // namespace tickd
