#pragma once

#include "process/process_runner.hpp"

namespace tickd {

/// The Runner for `url`. It belongs to the event loop's thread.
std::unique_ptr<Runner> make_http_runner(boost::asio::io_context& io, Log& log, const JobOptions& options);

}  // namespace tickd
