#pragma once

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "engine/admission.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/timers/scheduler.hpp"

namespace tickd {

/// This node's jobs, from their start until their end is on record. It runs their timeouts, and gives their
/// places back as they end.
class JobTable final : private JobListener {
 public:
  using NewsHandler = std::function<void(TaskRef)>;

  /// `on_news` is told which task to look at.
  JobTable(const Clock& clock, Runner& runner, Scheduler& timers, Admission& admission, NewsHandler on_news,
           std::function<bool()> holds_lease)
      : clock_(clock),
        runner_(runner),
        timers_(timers),
        admission_(admission),
        on_news_(std::move(on_news)),
        holds_lease_(std::move(holds_lease)) {}

  /// The job's place has been taken already.
  void start(TaskRef ref, Job job, Demand demand);

  /// Takes over a run that an earlier daemon left open, whether its job is alive or not.
  void adopt(TaskRef ref, const Job& job, const Run& run, Instant now);

  /// Takes over a run of this engine's that is on record as started, and was not.
  void take_back(TaskRef ref, const Job& job);

  /// Ends a job, whose run will read `status`. The first reason given stands.
  void stop(RunId run, Status status, std::string_view why);
  void stop_all(Status status, std::string_view why);

  /// For when the node's lease has run out.
  void cut_off();

  /// Ends and forgets the jobs of all other runs, which are closed in the Store already.
  void keep_only(const std::unordered_set<RunId>& open);

  /// For when what a living job has printed is on record.
  void output_saved(RunId run) { jobs_.at(run).output.reset(); }

  [[nodiscard]] bool never_started(RunId run) const { return has(run) && jobs_.at(run).never_started; }

  /// For when a run's end is on record.
  void forget(RunId run) { jobs_.erase(run); }

  [[nodiscard]] bool has(RunId run) const { return jobs_.contains(run); }
  [[nodiscard]] std::size_t running() const { return running_; }
  [[nodiscard]] bool empty() const { return jobs_.empty(); }

  /// None has ended, or is being stopped.
  [[nodiscard]] bool all_are_undisturbed() const;
  [[nodiscard]] bool is_stopping_any() const;

  [[nodiscard]] bool has_any(const Progress& progress) const {
    return std::ranges::any_of(progress.open, [this](const Run& run) { return has(run.id); });
  }

  /// Valid until a job is forgotten.
  void collect_reports(const Progress& progress, SteadyTime now, std::vector<JobReport>& into) const;

  /// The row that one of the task's jobs was started from.
  [[nodiscard]] std::shared_ptr<const Task> task_at_start(const Progress& progress) const;

 private:
  struct Entry {
    TaskRef ref;
    std::shared_ptr<const Task> task;
    Demand demand;
    bool survived_crash = false;
    bool never_started = false;
    bool is_stray = false;  // Its run is closed.
    std::string process;
    std::optional<Output> output;  // Yet to be stored.
    std::size_t output_size = 0;
    std::optional<Outcome> verdict;  // Why it is being stopped.
    std::optional<Outcome> outcome;
    std::optional<SteadyTime> ended_at;
    ScheduledFuture timeout;
    ScheduledFuture process_note;
    ScheduledFuture output_note;
  };

  void job_printed(RunId run) override;
  void job_ended(RunId run, Outcome outcome) override;
  ScheduledFuture note_process_soon(RunId run);
  ScheduledFuture time_out(RunId run, Duration timeout, Duration elapsed);

  const Clock& clock_;
  Runner& runner_;
  Scheduler& timers_;
  Admission& admission_;
  NewsHandler on_news_;
  std::function<bool()> holds_lease_;
  std::unordered_map<RunId, Entry> jobs_;
  std::size_t running_ = 0;
  std::size_t output_backlog_ = 0;  // The bytes that the pending output notes will store, roughly.
};

}  // namespace tickd
