#include "embedded/handler_runner.hpp"

#include <atomic>

namespace tickd {
namespace {

Call call_for(const Job& job) {
  Call call{.input = job.task->context.input,
            .task_id = job.task->id,
            .task = job.task->name,
            .run_id = job.run,
            .attempt = job.attempt,
            .scheduled_at = job.scheduled_at};
  call.idempotency_key = job.idempotency_key();
  for (const auto& [name, value] : job.task->context.env) {
    if (value) call.env[name] = *value;
  }
  return call;
}

Outcome outcome_of(const Handler& handler, const Call& call) {
  constexpr std::size_t kLongestDetail = 1024;
  try {
    handler(call);
    return {.status = Status::succeeded};
  } catch (const std::exception& error) {
    return {.detail = std::string(std::string_view(error.what()).substr(0, kLongestDetail))};
  } catch (...) {
    return {.detail = "the handler threw something that is not a std::exception"};
  }
}

}  // namespace

HandlerRunner::HandlerRunner(const Handlers& handlers, const DurableOptions& options,
                             std::function<void()> wake)
    : handlers_(handlers),
      output_limit_(options.output_limit),
      wake_(std::move(wake)),
      pool_({.max_threads = options.max_running, .thread_name = "tickd-job"}) {}

void HandlerRunner::start(Job job, JobListener& listener) {
  const RunId run = job.run;
  Running& running = calls_
                         .emplace(run, Running{.job = std::move(job),
                                               .listener = &listener,
                                               .output = OutputCapture(output_limit_)})
                         .first->second;
  pool_.schedule(Nanos::zero(), [this, &running] { invoke(running); });
}

/// Once the outcome is set, the engine's thread may destroy `running`.
template <class Change>
void HandlerRunner::report(Running& running, Change change) {
  const std::scoped_lock lock(mutex_);
  change();
  if (std::exchange(running.has_news, true)) return;
  news_.push_back(running.job.run);
  if (news_.size() == 1) wake_();
}

void HandlerRunner::invoke(Running& running) {
  Call call = call_for(running.job);
  std::atomic<bool> heeds_stop = false;
  call.stop_token = [&] {
    heeds_stop = true;
    return running.stop.get_token();
  };
  call.print = [&](std::string_view text) { report(running, [&] { running.output.append(text); }); };
  Outcome outcome = outcome_of(handlers_.at(std::get<HandlerCall>(running.job.task->action).name), call);
  outcome.is_conclusive = outcome.status == Status::succeeded && !heeds_stop;
  report(running, [&] {
    outcome.output = running.output.so_far();
    running.outcome = std::move(outcome);
  });
}

Output HandlerRunner::output_so_far(RunId run) {
  const std::scoped_lock lock(mutex_);
  return calls_.at(run).output.so_far();
}

void HandlerRunner::deliver() {
  const std::scoped_lock lock(mutex_);
  for (const RunId run : std::exchange(news_, {})) {
    Running& running = calls_.at(run);
    running.has_news = false;
    if (running.outcome) {
      running.listener->job_ended(run, std::move(*running.outcome));
      calls_.erase(run);
    } else {
      running.listener->job_printed(run);
    }
  }
}

}  // namespace tickd
