#pragma once

#include "tickd/engine/run.hpp"
#include "tickd/engine/task.hpp"

namespace tickd {

/// The path of the system's sendmail, or empty.
std::string find_sendmail();

/// A task that hands `sendmail` the mail about a finished run.
Task mail_task(const std::string& sendmail, const Task& task, const Run& run);

}  // namespace tickd
