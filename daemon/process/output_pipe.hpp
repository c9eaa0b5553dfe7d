#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include "log/job_output.hpp"
#include "tickd/descriptor.hpp"

namespace tickd {

/// Reads a job's pipe on the event loop. It keeps itself alive until the last writer has gone, so that a
/// child which the job left on purpose is still logged, and does not die of SIGPIPE.
class OutputPipe : public std::enable_shared_from_this<OutputPipe> {
 public:
  OutputPipe(boost::asio::io_context& io, Descriptor pipe, JobOutput output);

  void start() { wait(); }

  /// For when the job's process has exited: all that it wrote, as it is to be stored.
  Output take_output();
  [[nodiscard]] Output so_far() const { return output_.so_far(); }

 private:
  void wait();
  /// Returns how much was read.
  std::size_t read_some();

  boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type> pipe_;
  JobOutput output_;
  bool ended_ = false;
};

}  // namespace tickd
