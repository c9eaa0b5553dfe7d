#include "ops/why.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// Behind a run that went well, trouble is looked for this far back.
constexpr Duration kLookBack = 24h;
constexpr std::size_t kMostRuns = 2000;

/// Each method gives a clause that follows the task's name.
class Explainer {
 public:
  Explainer(Catalog& catalog, const TaskView& view, const LocalTime& time)
      : view_(view),
        task_(view.task),
        time_(time),
        served_(catalog.is_served()),
        services_(catalog.records().services()) {
    for (RunRecord& record : catalog.history(view, kMostRuns)) {
      if (record.run.finished_at) runs_.push_back(std::move(record.run));
    }
    // In one commit, the slots that were missed are recorded before the one that runs.
    std::ranges::stable_sort(runs_, std::greater{}, &Run::finished_at);
  }

  [[nodiscard]] Explanation explain() const {
    Explanation answer = of_task();
    answer.sentence = task_.label() + ' ' + answer.sentence;
    if (task_.name.empty()) answer.sentence.insert(0, "task ");
    if (!served_) answer.sentence.insert(0, no_daemon() + "; ");
    if (served_ && view_.next_at > time_.now && view_.state != State::paused)
      answer.sentence += "; it is next due " + time_.both(*view_.next_at);
    answer.sentence += '.';
    return answer;
  }

 private:
  [[nodiscard]] std::string no_daemon() const {
    if (services_.empty()) return "No daemon is serving this database, and none ever has";
    const Service& last = services_.back();
    return fmt::format("No daemon is serving this database: the last one {} {}",
                       last.stopped ? "stopped" : "died soon after", time_.both(last.seen_at));
  }

  [[nodiscard]] Explanation of_task() const {
    if (view_.state == State::disabled) return {"disabled", "is disabled, so it does not run"};
    if (view_.state == State::invalid) return {"invalid", "is invalid, so it does not run: " + task_.error};
    if (view_.state == State::paused)
      return {"paused", "is paused, by the pause of " + describe_pause(*view_.pause, time_)};
    if (!served_ && view_.next_at && *view_.next_at < time_.now)
      return {"down", "has been due since " + time_.both(*view_.next_at)};
    if (!view_.progress.open.empty()) return of_open_run();
    if (view_.state == State::never)
      return {"never_due", "is never due: no date is " + task_.schedule.describe()};
    if (const std::optional<Explanation> edit = of_edit()) return *edit;
    if (runs_.empty()) return {"never_due", "has no run on record: it runs " + task_.schedule.describe()};
    return of_history();
  }

  [[nodiscard]] Explanation of_open_run() const {
    const std::vector<Run>& open = view_.progress.open;
    const auto running =
        std::ranges::find_if(open, [](const Run& run) { return run.started_at.has_value(); });
    if (running != open.end()) return of_running(*running);
    const Run& run = open.front();
    const auto failed = std::ranges::find(runs_, run.retry_of, &Run::id);
    if (failed != runs_.end() && run.not_before > time_.now) {
      return {"retrying", fmt::format("{}, and attempt {} is due {}", of_run(*failed).sentence, run.attempt,
                                      time_.both(*run.not_before))};
    }
    return {"waiting", fmt::format("has been waiting since {} to start: {}",
                                   time_.both(run.not_before.value_or(run.scheduled_at)), run.detail)};
  }

  [[nodiscard]] Explanation of_running(const Run& run) const {
    const std::string since = time_.both(run.started_at.value());
    if (!served_) return {"down", "was running when it was last seen, in a run that started " + since};
    if (!runs_.empty() && runs_.front().status == Status::skipped &&
        runs_.front().finished_at > run.started_at) {
      return {"overlap",
              fmt::format("skipped its slot of {} because the previous run, which started {}, is still going",
                          time_.full(runs_.front().scheduled_at), since)};
    }
    return {"running", "is running: it started " + since + delay_of(run)};
  }

  /// If no slot has come since the schedule was taken up.
  [[nodiscard]] std::optional<Explanation> of_edit() const {
    const Progress& progress = view_.progress;
    const Instant anchor = progress.footing.anchor;
    const Instant last_record = runs_.empty() ? Instant::min() : runs_.front().finished_at.value();
    if (view_.state != State::scheduled || progress.key == 0) return std::nullopt;
    if (task_.schedule.is_periodic() &&
        progress.cursor > std::max({anchor, last_record, progress.last_slot.value_or(anchor)})) {
      return Explanation{"edited", fmt::format("was disabled or invalid until {}, and has not been due since",
                                               time_.both(progress.cursor))};
    }
    if (anchor <= last_record) return std::nullopt;
    if (runs_.empty() && !progress.footing.was_rescheduled)
      return Explanation{"never_due",
                         fmt::format("has never been due since it was added {}", time_.both(anchor))};
    return Explanation{"edited",
                       fmt::format("has not been due since its schedule was edited {}", time_.both(anchor))};
  }

  [[nodiscard]] Explanation of_history() const {
    const Run& last = runs_.front();
    Explanation answer = of_run(last);
    if (view_.state == State::finished && task_.schedule.is_recurring())
      answer.sentence += ", and its schedule has ended";
    if (answer.cause != "succeeded") return answer;
    for (const Run& run : runs_) {
      if (run.finished_at < time_.now - kLookBack) break;
      if (run.status == Status::succeeded && !outage_before(run)) continue;
      const Explanation earlier = of_run(run);
      return {earlier.cause, fmt::format("{}, but later {}", earlier.sentence, answer.sentence)};
    }
    return answer;
  }

  [[nodiscard]] Explanation of_run(const Run& run) const {
    const std::string slots = run.slots == 1
                                  ? "its slot of " + time_.full(run.scheduled_at)
                                  : fmt::format("{} slots from {}", run.slots, time_.full(run.scheduled_at));
    if (run.status == Status::missed) {
      if (!run.detail.empty()) return {"missed", fmt::format("missed {}: {}", slots, run.detail)};
      const std::optional<std::string> outage = outage_between(run.scheduled_at, run.finished_at.value());
      return {outage ? "down" : "missed",
              fmt::format("missed {} because {}", slots,
                          outage.value_or("the machine was asleep or overloaded, or its clock jumped"))};
    }
    if (!run.started_at && run.status == Status::killed)
      return {"killed", fmt::format("was killed while {} waited", slots)};
    if (!run.started_at) return {cause_of_skip(run), fmt::format("skipped {}: {}", slots, run.detail)};
    const std::string_view cause =
        run.status == Status::succeeded && outage_before(run) ? "down" : to_string(run.status);
    return {cause, fmt::format("ran {}{}{} and {}", time_.both(*run.started_at),
                               run.origin == Origin::request ? " on request" : "", delay_of(run),
                               describe_outcome(run))};
  }

  static std::string_view cause_of_skip(const Run& run) {
    if (run.detail.starts_with("paused")) return "paused";
    if (run.detail.starts_with("the previous run")) return "overlap";
    return run.origin == Origin::upstream ? "upstream" : "skipped";
  }

  [[nodiscard]] std::string delay_of(const Run& run) const {
    const std::optional<std::string> outage = outage_before(run);
    return outage
               ? fmt::format(", late for its slot of {} because {},", time_.full(run.scheduled_at), *outage)
               : "";
  }

  [[nodiscard]] std::optional<std::string> outage_before(const Run& run) const {
    if (run.origin != Origin::schedule || run.attempt > 1) return std::nullopt;
    return outage_between(run.scheduled_at, run.started_at.value_or(run.scheduled_at));
  }

  /// The first restart from `from` to `to`.
  [[nodiscard]] std::optional<std::string> outage_between(Instant from, Instant to) const {
    const auto back =
        std::ranges::find_if(services_, [&](const Service& service) { return service.started_at > from; });
    if (back == services_.begin() || back == services_.end() || back->started_at > to) return std::nullopt;
    const Service& before = *std::prev(back);
    return fmt::format("the daemon was down from {}{} to {}", before.stopped ? "" : "about ",
                       time_.full(before.seen_at), time_.full(back->started_at));
  }

  const TaskView& view_;
  const Task& task_;
  const LocalTime& time_;
  bool served_;
  std::vector<Service> services_;
  std::vector<Run> runs_;  // Finished, the latest first.
};

}  // namespace

Explanation explain(Catalog& catalog, const TaskView& view, const LocalTime& time) {
  return Explainer(catalog, view, time).explain();
}

}  // namespace tickd
