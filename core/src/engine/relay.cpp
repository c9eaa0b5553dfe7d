#include "engine/relay.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/alert_summary.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kShare = 512;

/// Why the steps after `name` do not run. A step that was itself skipped for a failure passes its cause on.
std::string cause_of_forgoing(const std::string& name, const Run& run) {
  constexpr std::string_view kStart = "upstream task ";
  if (run.detail.starts_with(kStart)) return run.detail;
  if (run.status == Status::skipped && run.retry_of != 0)
    return fmt::format("{}{} failed in run {}", kStart, name, run.retry_of);
  return fmt::format("{}{} {}: {}", kStart, name, to_phrase(run.status), run.detail);
}

}  // namespace

std::optional<TaskId> Relay::target_of(const Summons& summons) {
  if (const auto id = summons.task.empty() ? std::nullopt : store_.row_named(summons.task)) return id;
  if (summons.task_id && store_.row(*summons.task_id) != nullptr) return summons.task_id;
  if (summons.kind != Summons::Kind::kill) return std::nullopt;
  // A deleted task's job may still be running.
  const auto deleted = summons.task.empty() ? store_.progress_by_id(summons.task_id.value_or(0))
                                            : store_.progress_by_name(summons.task);
  return deleted && !deleted->open.empty() ? deleted->footing.task_id : std::nullopt;
}

void Relay::fetch(Instant now, std::vector<Errand>& errands, const std::function<bool(TaskId)>& is_wanted) {
  fetched_.clear();
  undeliverable_.clear();
  if (!expecting_) return;
  std::vector<Summons> pending = store_.pending_summonses(now, kShare);

  for (Summons& summons : pending) {
    const std::optional<TaskId> id = target_of(summons);
    (id ? fetched_[*id] : undeliverable_).push_back(std::move(summons));
  }
  std::erase_if(fetched_, [&](const auto& entry) { return !is_wanted(entry.first); });
  expecting_ = !fetched_.empty() || !undeliverable_.empty();

  for (const auto& [id, summonses] : fetched_) errands.push_back({.ref = {.id = id}});
}

void Relay::dismiss_undeliverable() {
  if (undeliverable_.empty()) return;
  store_.dismiss(undeliverable_);
  for (const Summons& summons : std::exchange(undeliverable_, {})) report_undeliverable(summons);
}

void Relay::report_undeliverable(const Summons& summons) {
  const std::string name =
      summons.task.empty() ? std::to_string(summons.task_id.value_or(0)) : quote(summons.task);
  if (summons.kind == Summons::Kind::alert) {
    observer_.notice(Level::error,
                     fmt::format("on_failure names {}, and there is no such task; ALERT NOT DELIVERED: {}",
                                 name, headline_of(summons.text)));
  } else if (summons.requested_at) {
    observer_.notice(Level::warning, fmt::format("a request names {}, and there is no such task", name));
  }
}

std::span<const Summons> Relay::fetched_for(TaskId id) const {
  const auto found = fetched_.find(id);
  return found == fetched_.end() ? std::span<const Summons>{} : found->second;
}

std::vector<Follower> Relay::followers_of(std::string_view name) {
  return may_have_followers(name) ? store_.followers_of(name) : std::vector<Follower>{};
}

void Relay::summon_followers(const Task* task, Decision& decision) {
  const std::string& name = decision.progress.footing.name;
  if (!may_have_followers(name) || std::ranges::none_of(decision.finished, &Run::ends_slot)) return;
  const std::vector<Follower> followers = followers_of(name);
  for (const Run& run : decision.finished) {
    // The rows of a cycle are invalid, and must not hand that news round for ever.
    if (!run.ends_slot || (!run.started_at && task != nullptr && task->chain_fault == ChainFault::cycle))
      continue;
    const bool succeeded = run.status == Status::succeeded;
    for (const Follower& follower : followers) {
      decision.summonses.push_back({.kind = succeeded ? Summons::Kind::follow : Summons::Kind::forgo,
                                    .task = follower.name,
                                    .task_id = follower.id,
                                    .scheduled_at = run.scheduled_at,
                                    .text = succeeded ? "" : cause_of_forgoing(name, run)});
    }
  }
}

std::optional<Run> Relay::run_behind(const Trouble& trouble, const Decision& decision) {
  if (trouble.kind == Trouble::Kind::invalid) return std::nullopt;
  const auto ended = std::ranges::find(decision.finished, trouble.run, &Run::id);
  return ended != decision.finished.end() ? *ended : store_.run(trouble.run);
}

void Relay::pass_on(const Task* task, Decision& decision, Instant now) {
  summon_followers(task, decision);
  for (const Trouble& trouble : decision.troubles) {
    const std::optional<Run> run = run_behind(trouble, decision);
    decision.summonses.push_back({.kind = Summons::Kind::alert,
                                  .task = task->on_failure,
                                  .scheduled_at = now,
                                  .text = summarize(trouble.kind, *task, run ? &*run : nullptr)});
  }
  expecting_ |= !decision.summonses.empty();
}

}  // namespace tickd
