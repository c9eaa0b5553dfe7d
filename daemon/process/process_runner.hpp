#pragma once

#include <memory>

#include "log/log.hpp"
#include "process/launch_plan.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming): Asio's name.
}

namespace tickd {

/// It must outlive the runners.
struct JobOptions {
  Heritage heritage;
  std::size_t output_limit = 0;
  std::size_t max_running = 0;
};

/// The Runner for `command` and `argv`. It belongs to the event loop's thread, and reaps every child of this
/// process, orphans included.
std::unique_ptr<Runner> make_process_runner(boost::asio::io_context& io, Log& log, const JobOptions& options);

}  // namespace tickd
