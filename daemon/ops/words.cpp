#include "ops/words.hpp"

#include <fmt/format.h>

#include "tickd/text.hpp"

namespace tickd {

using namespace std::chrono_literals;

std::string rough_duration(Duration duration) {
  if (duration >= 24h) return format_duration(std::chrono::round<std::chrono::hours>(duration));
  if (duration >= 1h) return format_duration(std::chrono::round<std::chrono::minutes>(duration));
  return format_duration(duration >= 1s ? std::chrono::round<std::chrono::seconds>(duration) : duration);
}

std::string LocalTime::brief(Instant time) const {
  const auto day_of = [&](Instant instant) {
    return std::chrono::floor<std::chrono::days>(
        instant + zone.period_at(std::chrono::floor<std::chrono::seconds>(instant)).offset);
  };
  const std::string text = full(time);
  const std::size_t clock = text.find(':') - 2;
  if (day_of(time) == day_of(now)) return text.substr(clock, 8);
  return std::chrono::abs(time - now) < 6 * 24h ? text.substr(0, 4) + text.substr(clock, 5)
                                                : text.substr(4, clock + 1);
}

std::string LocalTime::relative(Instant time) const {
  if (std::chrono::abs(time - now) < 1s) return "now";
  return time > now ? "in " + rough_duration(time - now) : rough_duration(now - time) + " ago";
}

Instant LocalTime::parse(std::string_view text) const {
  text = trim(text);
  if (equal_ignoring_case(text, "now")) return now;
  if (text.starts_with('+')) return now + parse_duration(text.substr(1));
  const WrittenTime written = parse_time(text);
  return written.has_offset ? written.instant : zone.from_local(written.instant);
}

std::string describe_outcome(const Run& run) {
  std::string text(to_phrase(run.status));
  if (!run.detail.empty()) text += ": " + run.detail;
  if (run.exit_code == 127) text += " (the command was not found)";
  if (run.exit_code == 126) text += " (the command is not executable)";
  return text;
}

std::string describe_particulars(const Run& run) {
  std::vector<std::string> parts;
  if (run.slots > 1) parts.push_back(count_of(run.slots, "slot"));
  if (run.attempt > 1) parts.push_back(fmt::format("attempt {}", run.attempt));
  if (run.origin == Origin::request) parts.emplace_back("on request");
  if (run.origin == Origin::alert) parts.emplace_back("as an alert");
  if (!run.detail.empty()) parts.push_back(run.detail);
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string describe_schedule(const Task& task, const LocalTime& time) {
  const Schedule& schedule = task.schedule;
  const auto* once = schedule.as<Schedule::Once>();
  std::string text = once != nullptr ? "once, at " + time.full(once->at) : schedule.describe();
  if (schedule.start_at) text += ", from " + time.full(*schedule.start_at);
  if (schedule.end_at) text += ", until " + time.full(*schedule.end_at);
  if (task.policy.jitter > 0ms) text += fmt::format(", up to {} later", format_duration(task.policy.jitter));
  return text;
}

std::string describe_pause(const Pause& pause, const LocalTime& time) {
  return fmt::format("{} since {} until {}{}", pause.target(), time.full(pause.from),
                     pause.until ? time.both(*pause.until) : "resumed",
                     pause.reason.empty() ? "" : ": " + pause.reason);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_alphanumeric(c) || std::string_view("@%+=:,./_-").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
  return word + '\'';
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

}  // namespace tickd
