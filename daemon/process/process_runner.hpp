#pragma once

#include <memory>

#include "log/job_output.hpp"
#include "process/launch_plan.hpp"
#include "process/warden.hpp"
#include "tickd/descriptor.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming): Asio's name.
}

namespace tickd {

/// It must outlive the runners.
struct JobOptions {
  Heritage heritage;
  std::size_t output_limit = 0;
  std::size_t max_running = 0;
  const Warden& warden;
};

/// A job's process and pipe, on their way from one daemon to its successor in the same process.
struct PassedJob {
  Speaker speaker;
  pid_t pid = 0;  ///< 0 if the run has ended, and children that it left still hold the pipe.
  Descriptor pipe;
  Output output;
};

/// The Runner for `command` and `argv`. It belongs to the event loop's thread, and reaps every child of this
/// process, orphans included.
class ProcessRunner : public Runner {
 public:
  static std::unique_ptr<ProcessRunner> make(boost::asio::io_context& io, Log& log, const JobOptions& options,
                                             std::vector<PassedJob> inherited);

  [[nodiscard]] virtual bool is_spawning() const = 0;
  /// The last call, with nothing spawning.
  virtual std::vector<PassedJob> pass_on() = 0;
};

}  // namespace tickd
