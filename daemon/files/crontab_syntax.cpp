#include "files/crontab_syntax.hpp"

#include <utility>

#include <fmt/core.h>

#include "tickd/text.hpp"

namespace tickd::crontab {
namespace {

bool is_name_character(char c) { return is_alphanumeric(c) || c == '_' || c == '.' || c == '-'; }

bool can_start_schedule(char c) {
  return is_digit(c) || std::string_view("*@~?").find(c) != std::string_view::npos;
}

/// With single spaces between. Empty if the line has fewer.
std::string take_words(std::string_view& line, int count) {
  std::string words;
  for (int taken = 0; taken < count; ++taken) {
    if (line.empty()) return "";
    if (taken > 0) words += ' ';
    words += take_word(line);
  }
  return words;
}

std::optional<Cron> try_to_parse(const std::string& expression) {
  try {
    return Cron::parse(expression);
  } catch (const InvalidValue&) {
    return std::nullopt;
  }
}

/// Spares most lines two parses that would throw.
bool could_be_fields(std::string_view fields) {
  const std::string_view last = fields.substr(fields.rfind(' ') + 1);
  return !last.empty() && can_start_schedule(last.front());
}

std::string take_supercronic_fields(std::string_view& line) {
  const std::string prefix = "supercronic: ";
  for (const int count : {7, 6}) {
    std::string_view rest = line;
    const std::string fields = take_words(rest, count);
    if (!could_be_fields(fields) || !try_to_parse(prefix + fields)) continue;
    line = rest;
    return prefix + fields;
  }
  const std::string fields = take_words(line, 5);
  if (fields.empty()) throw InvalidValue("expected five to seven time fields and a command");
  const Cron meant = Cron::parse(prefix + fields);
  const std::optional<Cron> plain = try_to_parse(fields);
  return plain && plain->fingerprint() == meant.fingerprint() ? fields : prefix + fields;
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = text.substr(0, end);
    if (line.starts_with(kByteOrderMark))
      line.remove_prefix(kByteOrderMark.size());  // As where files were joined.
    lines.push_back(trim(line));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

std::string_view description_in(std::string_view comment) {
  const std::string_view words =
      trim(comment.substr(std::min(comment.size(), comment.find_first_not_of('#'))));
  std::string_view rest = words;
  const std::string fields = lowercase(take_words(rest, 5));
  const bool is_job = words.starts_with('@') ||
                      (!fields.empty() && can_start_schedule(fields.front()) && try_to_parse(fields));
  const bool is_heading = fields.ends_with("dom mon dow");
  const bool is_ruler =
      std::ranges::none_of(words, [](char c) { return is_alphanumeric(c) || is_utf8_continuation(c); });
  return is_job || is_heading || is_ruler || comment.starts_with(kOwnComment) ? "" : words;
}

std::optional<Assignment> read_assignment(std::string_view line) {
  if (line.starts_with("export "))
    throw InvalidValue("a crontab is not a shell script; write NAME=value with no export");
  const std::string_view name(line.begin(), std::ranges::find_if_not(line, is_name_character));
  std::string_view value = trim(line.substr(name.size()));
  if (name.empty() || !value.starts_with('=')) return std::nullopt;
  value = trim(value.substr(1));
  if (!value.starts_with('"') && !value.starts_with('\'')) return Assignment{name, value};
  const std::size_t close = value.find(value.front(), 1);
  if (close == std::string_view::npos) throw InvalidValue(fmt::format("{}: the quote is never closed", name));
  if (close + 1 != value.size())
    throw InvalidValue(fmt::format("{}: nothing may follow the closing quote, not even a comment", name));
  return Assignment{name, value.substr(1, close - 1)};
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trim(line.substr(word.size()));
  return word;
}

std::string take_schedule(std::string_view& line, CrontabDialect dialect) {
  if (line.size() > 1 && line.starts_with('-') && can_start_schedule(line[1]))
    line.remove_prefix(1);  // cronie's "do not log".
  if (!can_start_schedule(line.front())) {
    throw InvalidValue(quote(line) +
                       " is not a job, a variable or a comment; a job starts with its time fields, and "
                       "cannot go on over several lines");
  }
  if (dialect == CrontabDialect::supercronic && !line.starts_with('@')) return take_supercronic_fields(line);
  std::string fields = take_words(line, line.starts_with('@') ? 1 : 5);
  if (fields.empty()) throw InvalidValue("expected five time fields and a command");
  if (!equal_ignoring_case(fields, "@reboot")) Cron::parse(fields);
  return fields;
}

std::string_view take_account(std::string_view& line) {
  const std::string_view account = take_word(line);
  if (account.empty() ||
      !std::ranges::all_of(account, [](char c) { return is_name_character(c) || c == '@' || c == '$'; })) {
    throw InvalidValue(quote(account) + " is not an account; a system crontab has one before each command");
  }
  return account;
}

Command split_at_percent(std::string_view text) {
  Command command;
  std::string* part = &command.text;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      const char next = text[++at];
      if (next != '%' && (next != '\\' || part == &command.input)) *part += '\\';
      *part += next;
    } else if (text[at] != '%') {
      *part += text[at];
    } else if (std::exchange(part, &command.input) == &command.input) {
      *part += '\n';
    }
  }
  command.text = std::string(trim(command.text));
  if (!command.input.empty() && !command.input.ends_with('\n')) command.input += '\n';
  return command;
}

void check_job(std::string_view command) {
  if (command.empty() || command.starts_with('#')) throw InvalidValue("the line has no command");
  const std::string_view first = take_word(command);
  if (first.starts_with('*') || first == "?")
    throw InvalidValue(
        "the command starts with another time field; cron takes five, and --dialect supercronic up to seven");
  if (first.starts_with('-'))
    throw InvalidValue(
        fmt::format("the command starts with the option {}, which tickd does not take", quote(first)));
  if (first.starts_with("\u00A0"))
    throw InvalidValue("a no-break space stands before the command; use a plain one");
}

}  // namespace tickd::crontab
