#pragma once

#include <map>

#include "ops/catalog.hpp"
#include "ops/task_set.hpp"

namespace tickd {

/// Writes tasks as a crontab for Debian's cron or cronie. What one cannot express becomes a comment, and a
/// warning.
class CrontabWriter {
 public:
  /// With a `default_account`, the lines have an account column.
  CrontabWriter(std::optional<std::string> default_account, Remarks& remarks)
      : default_account_(std::move(default_account)), remarks_(remarks) {}

  void append(std::string& out, const TaskView& view);

 private:
  using Variables = std::map<std::string, std::string>;

  void warn(std::string& out, const TaskView& view, const std::string& text);
  /// Returns a shell command for those that it cannot unset.
  std::string set_variables(std::string& out, Variables wanted);

  std::optional<std::string> default_account_;
  Remarks& remarks_;
  Variables in_force_;
};

}  // namespace tickd
