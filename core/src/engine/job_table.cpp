#include "engine/job_table.hpp"

#include <algorithm>

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// A job's process is stored only if it lives this long, which spares short jobs a commit. After a crash in
/// between, the Runner has to search for it.
constexpr Duration kProcessNoteDelay = 20ms;

/// A living job's output is stored this soon, for those who follow it; and later in proportion when there is
/// much.
constexpr Duration kOutputNoteDelay = 100ms;
constexpr std::size_t kOutputBytesPerMillisecond = 2048;

constexpr std::string_view kCutOff = "its node lost touch with the database";

}  // namespace

ScheduledFuture JobTable::time_out(RunId run, Duration timeout, Duration elapsed) {
  return timers_.schedule(timeout - elapsed, [this, run, timeout] {
    stop(run, Status::timed_out, "still running after its timeout of " + format_duration(timeout));
  });
}

void JobTable::start(TaskRef ref, Job job, Demand demand) {
  Entry& entry = jobs_[job.run] = Entry{.ref = ref, .task = job.task, .demand = std::move(demand)};
  ++running_;
  if (const auto& timeout = job.task->policy.timeout) entry.timeout = time_out(job.run, *timeout, 0ms);
  entry.process_note = note_process_soon(job.run);
  runner_.start(std::move(job), *this);
}

void JobTable::adopt(TaskRef ref, const Job& job, const Run& run, Instant now) {
  const Holding& holding = run.holding.value();
  Entry& entry = jobs_[run.id] = Entry{
      .ref = ref, .task = job.task, .demand = {.recurring = !run.waits_its_turn, .mutex = holding.mutex}};
  const Adoption adoption = runner_.adopt(job, holding.process, *this);
  entry.survived_crash = adoption != Adoption::kept;
  if (adoption == Adoption::gone) {
    entry.outcome = Outcome{.status = Status::interrupted, .detail = "the daemon died while it ran"};
    return;
  }
  ++running_;
  admission_.take(entry.demand);
  if (holding.timeout)
    entry.timeout = time_out(run.id, *holding.timeout, std::max(0ms, now - run.started_at.value()));
}

void JobTable::take_back(TaskRef ref, const Job& job) {
  jobs_[job.run] = Entry{.ref = ref, .task = job.task, .never_started = true, .outcome = Outcome{}};
}

void JobTable::cut_off() { stop_all(Status::interrupted, kCutOff); }

void JobTable::keep_only(const std::unordered_set<RunId>& open) {
  for (auto& [run, entry] : jobs_) {
    entry.is_stray = !open.contains(run);
    if (entry.is_stray) stop(run, Status::interrupted, "");
  }
  std::erase_if(jobs_, [](const auto& job) { return job.second.is_stray && job.second.outcome; });
}

void JobTable::stop(RunId run, Status status, std::string_view why) {
  const auto found = jobs_.find(run);
  if (found == jobs_.end() || found->second.outcome || found->second.verdict) return;
  found->second.verdict = Outcome{.status = status, .detail = std::string(why)};
  runner_.stop(run);
}

void JobTable::stop_all(Status status, std::string_view why) {
  for (const auto& [run, entry] : jobs_) stop(run, status, why);
}

bool JobTable::all_are_undisturbed() const {
  return std::ranges::none_of(jobs_,
                              [](const auto& job) { return job.second.verdict || job.second.outcome; });
}

bool JobTable::is_stopping_any() const {
  return std::ranges::any_of(jobs_,
                             [](const auto& job) { return job.second.verdict && !job.second.outcome; });
}

ScheduledFuture JobTable::note_process_soon(RunId run) {
  return timers_.schedule(kProcessNoteDelay, [this, run] {
    Entry& entry = jobs_.at(run);
    const std::optional<std::string> process = runner_.identify(run);
    entry.process = process.value_or("");
    if (!process) entry.process_note = note_process_soon(run);
    if (!entry.process.empty()) on_news_(entry.ref);
  });
}

void JobTable::job_printed(RunId run) {
  Entry& entry = jobs_.at(run);
  if (entry.outcome || entry.output_note.state() == TimerState::scheduled) return;
  output_backlog_ += entry.output_size;
  entry.output_note = timers_.schedule(
      kOutputNoteDelay + Duration{output_backlog_ / kOutputBytesPerMillisecond}, [this, run, &entry] {
        output_backlog_ -= entry.output_size;
        entry.output_size = entry.output.emplace(runner_.output_so_far(run)).bytes.size();
        if (entry.output_size > 0) on_news_(entry.ref);
      });
}

void JobTable::job_ended(RunId run, Outcome outcome) {
  Entry& entry = jobs_.at(run);
  // While this thread was held up, a process may have been ended for it, and may then exit as it likes.
  const bool is_process = !entry.task || entry.task->is_process();
  if (!entry.verdict && is_process && !holds_lease_())
    entry.verdict = Outcome{.status = Status::interrupted, .detail = std::string(kCutOff)};
  if (entry.verdict && !outcome.is_conclusive) {
    outcome.status = entry.verdict->status;
    outcome.detail = entry.verdict->detail;
  } else if (entry.survived_crash) {
    outcome.status = Status::interrupted;
    outcome.detail = "the daemon died while it ran, so its exit status is unknown";
  }
  entry.outcome = std::move(outcome);
  entry.ended_at = clock_.steady();
  entry.timeout.cancel();
  entry.process_note.cancel();
  if (entry.output_note.cancel()) output_backlog_ -= entry.output_size;
  --running_;
  admission_.give_back(entry.demand);
  on_news_(entry.ref);
  if (entry.is_stray) forget(run);
}

void JobTable::collect_reports(const Progress& progress, SteadyTime now, std::vector<JobReport>& into) const {
  into.clear();
  for (const Run& run : progress.open) {
    const auto found = run.holding ? jobs_.find(run.id) : jobs_.end();
    if (found == jobs_.end()) continue;
    const Entry& entry = found->second;
    into.push_back({.run = run.id,
                    .process = entry.process,
                    .survived_crash = entry.survived_crash,
                    .never_started = entry.never_started,
                    .output = entry.output && entry.output_size > 0 ? &*entry.output : nullptr,
                    .outcome = entry.outcome && !entry.never_started ? &*entry.outcome : nullptr,
                    .since_end = std::chrono::floor<Duration>(now - entry.ended_at.value_or(now))});
  }
}

std::shared_ptr<const Task> JobTable::task_at_start(const Progress& progress) const {
  for (const Run& run : progress.open) {
    if (const auto found = jobs_.find(run.id); found != jobs_.end()) return found->second.task;
  }
  return nullptr;
}

}  // namespace tickd
