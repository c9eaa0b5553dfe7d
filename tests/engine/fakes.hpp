#pragma once

#include <algorithm>
#include <map>

#include "tickd/engine/engine.hpp"

namespace tickd::test {

/// Jobs that end only when told to. They outlive an engine, as processes outlive a daemon.
class FakeRunner final : public Runner {
 public:
  struct Process {
    Job job;
    JobListener* listener = nullptr;
    bool asked_to_stop = false;
  };

  void start(Job job, JobListener& listener) override {
    if (on_start) on_start(job);
    started.push_back(job);
    alive[job.run] = {.job = job, .listener = &listener};
  }

  Adoption adopt(const Job& job, std::string_view /*process*/, JobListener& listener) override {
    const auto found = alive.find(job.run);
    if (found != alive.end()) found->second.listener = &listener;
    return found != alive.end() ? Adoption::orphan : Adoption::gone;
  }

  Output output_so_far(RunId /*run*/) override { return {.bytes = "so far"}; }

  std::optional<std::string> identify(RunId run) override { return "process of " + std::to_string(run); }

  void stop(RunId run) override { alive.at(run).asked_to_stop = true; }

  void end(RunId run, int exit_code, Duration retry_after = {}) {
    JobListener* listener = alive.at(run).listener;
    alive.erase(run);
    const Status status = exit_code == 0 ? Status::succeeded : Status::failed;
    if (listener != nullptr)
      listener->job_ended(run, {.status = status,
                                .exit_code = exit_code,
                                .output = {.bytes = "said"},
                                .retry_after = retry_after});
  }

  void engine_died() {
    for (auto& [run, process] : alive) process.listener = nullptr;
  }

  std::function<void(const Job&)> on_start;
  std::vector<Job> started;
  std::map<RunId, Process> alive;
};

class RecordingObserver final : public Observer {
 public:
  void task_changed(Subject subject, Change change, std::optional<Instant> /*next*/) override {
    changes.emplace_back(subject.id, change);
    if (change == Change::invalid) errors.push_back(subject.task->error);
  }
  void task_warned(Subject subject) override { notices.push_back(subject.task->warning); }
  void run_changed(Subject /*subject*/, const Run& /*run*/) override {}
  void ready(std::size_t tasks) override { tasks_at_ready = tasks; }
  void notice(Level level, std::string_view text) override {
    (level == Level::error ? errors : notices).emplace_back(text);
  }

  std::vector<std::pair<TaskId, Change>> changes;
  std::vector<std::string> errors;
  std::vector<std::string> notices;
  std::optional<std::size_t> tasks_at_ready;
};

/// A real Store, with hooks on either side of a commit from which a test can throw.
class HookedStore final : public Store {
 public:
  explicit HookedStore(std::unique_ptr<Store> real) : real_(std::move(real)) {}

  std::vector<bool> commit(std::span<Decision* const> decisions) override {
    if (before_commit) before_commit();
    std::vector<bool> won = real_->commit(decisions);
    lost += static_cast<std::size_t>(std::ranges::count(won, false));
    if (after_commit) after_commit();
    return won;
  }

  const TaskRow* row(TaskId id) override {
    ++rows_read;
    return real_->row(id);
  }

  std::optional<TaskId> scan(TaskId from, std::size_t limit,
                             const std::function<void(const Scanned&)>& visit) override {
    return real_->scan(from, limit, [&](const Scanned& scanned) {
      ++rows_read;
      visit(scanned);
    });
  }

  HeadStart head_start(Instant due_by, std::size_t limit) override {
    return real_->head_start(due_by, limit);
  }
  Edits refresh(Instant now) override { return real_->refresh(now); }
  void release() noexcept override { real_->release(); }
  void prefetch(std::span<const TaskId> ids) override { real_->prefetch(ids); }
  [[nodiscard]] std::uint64_t tenure() const override { return tenure_override.value_or(real_->tenure()); }
  [[nodiscard]] Provenance provenance() const override { return real_->provenance(); }
  std::optional<TaskId> row_named(std::string_view name) override { return real_->row_named(name); }
  std::optional<Progress> progress_by_key(TaskKey key) override { return real_->progress_by_key(key); }
  std::optional<Progress> progress_by_id(TaskId id) override { return real_->progress_by_id(id); }
  std::optional<Progress> progress_by_name(std::string_view name) override {
    return real_->progress_by_name(name);
  }
  std::vector<TaskKey> tasks_running_on(std::string_view node) override {
    return real_->tasks_running_on(node);
  }
  std::vector<TaskKey> tasks_adrift() override { return real_->tasks_adrift(); }
  std::vector<Instant> claimed_slots(const Progress& progress) override {
    return real_->claimed_slots(progress);
  }
  std::optional<std::string> mutex_owner(std::string_view mutex) override {
    return real_->mutex_owner(mutex);
  }
  bool has_chains() override { return real_->has_chains(); }
  std::vector<Follower> followers_of(std::string_view name) override { return real_->followers_of(name); }
  std::vector<Pause> pauses() override { return real_->pauses(); }
  std::optional<Run> run(RunId id) override { return real_->run(id); }
  std::vector<Summons> pending_summonses(Instant now, std::size_t limit) override {
    return real_->pending_summonses(now, limit);
  }
  void dismiss(std::span<const Summons> summonses) override { real_->dismiss(summonses); }
  Swept sweep(const Retention& retention, Instant now, std::int64_t limit) override {
    return real_->sweep(retention, now, limit);
  }

  std::function<void()> before_commit;
  std::function<void()> after_commit;
  std::optional<std::uint64_t> tenure_override;
  std::size_t rows_read = 0;
  std::size_t lost = 0;

 private:
  std::unique_ptr<Store> real_;
};

}  // namespace tickd::test
