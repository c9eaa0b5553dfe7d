#pragma once

#include <memory>

#include "tickd/engine/policy.hpp"

// What an alert task is told. It travels and is stored as one flat JSON object.
namespace tickd {

/// `run` is null for an invalid row.
std::string summarize(Trouble::Kind kind, const Task& task, const Run* run);

/// One line on what the trouble was.
std::string headline_of(const std::string& summary);

/// The alert task with the summary's variables, and with the summary as its input unless it has its own.
std::shared_ptr<const Task> briefed(const Task& alert_task, const std::string& summary);

}  // namespace tickd
