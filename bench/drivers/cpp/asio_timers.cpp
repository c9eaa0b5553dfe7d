// The timer workloads on Boost.Asio.

#include <memory>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "timer_workloads.hpp"

namespace {

namespace asio = boost::asio;

class AsioTimers {
  // Naming the executor spares each timer the cost of a type-erased one.
  using Executor = asio::io_context::executor_type;
  using Timer = asio::basic_waitable_timer<bench::Clock, asio::wait_traits<bench::Clock>, Executor>;

 public:
  using Handle = std::unique_ptr<Timer>;

  AsioTimers() = default;
  AsioTimers(const AsioTimers&) = delete;
  AsioTimers& operator=(const AsioTimers&) = delete;
  ~AsioTimers() { context_.stop(); }

  void start() {
    thread_ = std::jthread([this] { context_.run(); });
  }

  template <class Call>
  Handle schedule(bench::Clock::time_point deadline, Call call) {
    auto timer = std::make_unique<Timer>(context_.get_executor(), deadline);
    timer->async_wait([call = std::move(call)](const boost::system::error_code& cancelled) {
      if (!cancelled) call();
    });
    return timer;
  }

  static void cancel(Handle& handle) { handle->cancel(); }

  /// Each cancel queues its handler. One pass over them costs less than waking a thread for each.
  void finish_cancelling() { context_.poll(); }

 private:
  asio::io_context context_{1};
  asio::executor_work_guard<Executor> keep_running_{context_.get_executor()};
  std::jthread thread_;
};

}  // namespace

int main(int argc, char** argv) { return bench::report(bench::run_timer_workload<AsioTimers>, argc, argv); }
