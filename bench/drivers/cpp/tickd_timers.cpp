// The timer workloads on tickd's Scheduler.

#include "tickd/timers/scheduler.hpp"
#include "timer_workloads.hpp"

namespace {

class TickdTimers {
 public:
  using Handle = tickd::ScheduledFuture;

  static void start() {}  // The scheduler starts its worker on demand.

  template <class Call>
  Handle schedule(bench::Clock::time_point deadline, Call call) {
    return scheduler_.schedule(deadline, std::move(call));
  }

  static void cancel(Handle& handle) { handle.cancel(); }
  /// A cancelled timer stays queued until it is due or the queue grows. This frees them all.
  void finish_cancelling() { scheduler_.shutdown(std::chrono::seconds{1}); }

 private:
  tickd::Scheduler scheduler_{{.max_threads = 1}};
};

}  // namespace

int main(int argc, char** argv) { return bench::report(bench::run_timer_workload<TickdTimers>, argc, argv); }
