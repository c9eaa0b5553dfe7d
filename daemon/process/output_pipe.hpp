#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/intrusive/list.hpp>

#include "log/job_output.hpp"
#include "tickd/descriptor.hpp"

namespace tickd {

/// Reads a job's pipe on the event loop. It keeps itself alive until the last writer has gone, so that a
/// child which the job left on purpose is still logged, and does not die of SIGPIPE.
class OutputPipe
    : public std::enable_shared_from_this<OutputPipe>,
      public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  OutputPipe(boost::asio::io_context& io, Descriptor pipe, JobOutput output);

  void start() {
    if (!ended_) wait();
  }

  /// For when the job's process has exited: all that it wrote, as it is to be stored.
  Output take_output();
  JobOutput& output() { return output_; }

  /// Stops reading, and gives up the pipe. There is none once its writers have gone.
  Descriptor release();

 private:
  void wait();
  /// Returns how much was read.
  std::size_t read_some();

  boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type> pipe_;
  JobOutput output_;
  bool ended_;
};

/// A pipe leaves it when it is destroyed.
using OutputPipes = boost::intrusive::list<OutputPipe, boost::intrusive::constant_time_size<false>>;

}  // namespace tickd
