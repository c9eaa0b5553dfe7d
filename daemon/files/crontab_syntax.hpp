#pragma once

#include "files/crontab_reader.hpp"

// The pieces of a crontab's lines. Each `take_` moves the line past its piece. All throw InvalidValue.
namespace tickd::crontab {

/// Starts the comments that `export` writes, which are no task's description.
inline constexpr std::string_view kOwnComment = "# tickd: ";

struct Assignment {
  std::string_view name;
  std::string_view value;
};

struct Command {
  std::string text;
  std::string input;
};

/// Trimmed, whichever way they end.
std::vector<std::string_view> lines_of(std::string_view text);

/// A comment's words; empty for a ruler, a column heading or a job that is commented out.
std::string_view description_in(std::string_view comment);

/// Nothing if the line does not set a variable.
std::optional<Assignment> read_assignment(std::string_view line);

std::string_view take_word(std::string_view& line);
/// As the `cron` column should hold it.
std::string take_schedule(std::string_view& line, CrontabDialect dialect);
std::string_view take_account(std::string_view& line);

/// Applies cron's rules for `%` and backslashes.
Command split_at_percent(std::string_view text);
void check_job(std::string_view command);

}  // namespace tickd::crontab
