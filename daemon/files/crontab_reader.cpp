#include "files/crontab_reader.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "files/crontab_syntax.hpp"
#include "process/launch_plan.hpp"
#include "tickd/json_writer.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

using namespace crontab;

constexpr std::size_t kUsualColumns = 8;

/// What the variables above a line make of it.
struct Scope {
  std::map<std::string, std::string, std::less<>> env;
  std::string timezone;
  std::optional<std::string> mailto;
  std::string jitter;

  /// Throws InvalidValue.
  void set(std::string_view name, std::string_view value) {
    constexpr int kMinutesInDay = 1440;
    if (name == "CRON_TZ") {
      timezone = value.empty() ? "" : Zone::named(value).name();
    } else if (name == "MAILTO") {
      mailto = parse_addresses(value).empty() ? "" : value;
    } else if (name == "RANDOM_DELAY") {
      const std::int64_t minutes = parse_integer(value, 0, kMinutesInDay);
      jitter = minutes == 0 ? "" : fmt::format("{}m", minutes);
    } else {
      if (!is_utf8(value)) throw InvalidValue("the value is not UTF-8; save the file as UTF-8");
      env[std::string(name)] = value;
    }
  }

  [[nodiscard]] std::string env_as_json() const {
    std::string json;
    if (env.empty()) return json;
    {
      JsonObject object(json);
      for (const auto& [name, value] : env) append_json_string(object.key(name), value);
    }
    return json;
  }
};

class CrontabReader {
 public:
  CrontabReader(const std::string& file_name, const CrontabOptions& options, Remarks& remarks)
      : file_name_(file_name), options_(options), remarks_(remarks) {}

  TaskSet read(std::string_view text) {
    const std::vector<std::string_view> lines = lines_of(text);
    is_cron() ? scope_.set("PATH", "/usr/bin:/bin") : set_first_values(lines);
    for (const std::string_view line : lines) {
      ++line_number_;
      try {
        read_line(line);
      } catch (const InvalidValue& error) {
        remark(Remark::Kind::error, error.what());
      }
      if (!line.starts_with('#')) comment_.clear();
    }
    if (!options_.system && !set_.entries.empty() && lines_like_system_ == set_.entries.size()) {
      remarks_.push_back(
          {.place = set_.entries.front().place,
           .text = "every command starts with an account's name, so this looks like a system crontab; "
                   "say --system, or --system=false if those are commands"});
    }
    set_.is_blank = trim(text).empty();
    add_notes();
    return std::move(set_);
  }

 private:
  [[nodiscard]] bool is_cron() const { return options_.dialect == CrontabDialect::cron; }
  [[nodiscard]] std::string place() const { return fmt::format("{}:{}", file_name_, line_number_); }
  void remark(Remark::Kind kind, std::string text) { remarks_.push_back({kind, place(), std::move(text)}); }

  /// In supercronic, a variable's first value also holds above its line.
  void set_first_values(const std::vector<std::string_view>& lines) {
    for (std::size_t at = lines.size(); at-- > 0;) {
      try {
        if (const std::optional<Assignment> variable = read_assignment(lines[at]))
          scope_.set(variable->name, variable->value);
      } catch (const InvalidValue&) {  // NOLINT(bugprone-empty-catch): `read_line` reports it.
      }
    }
  }

  void read_line(std::string_view line) {
    if (line.empty()) return;
    if (line.starts_with('#')) {
      const std::string_view words = description_in(line);
      comment_ =
          words.empty() || comment_.empty() ? std::string(words) : fmt::format("{} {}", comment_, words);
    } else if (const std::optional<Assignment> variable = read_assignment(line)) {
      set_variable(*variable);
    } else {
      read_job(line);
    }
  }

  void set_variable(const Assignment& variable) {
    try {
      scope_.set(variable.name, variable.value);
      env_json_.reset();
    } catch (const InvalidValue& error) {
      throw InvalidValue(fmt::format("{}: {}", variable.name, error.what()));
    }
    if (variable.name == "PATH" && variable.value.find_first_of("$~") != std::string_view::npos) {
      remark(Remark::Kind::warning, "as in cron, $ and ~ in a variable's value are not expanded");
    }
  }

  void read_job(std::string_view line) {
    std::string schedule = take_schedule(line, options_.dialect);
    const std::string_view account = options_.system.value_or(false) ? take_account(line) : options_.run_as;
    Command command = is_cron() ? split_at_percent(line) : Command{.text = std::string(line)};
    check_job(command.text);
    if (!command.input.empty())
      remark(Remark::Kind::warning,
             "as in cron, the command ends at its first %, and the rest is its input; write \\% for a plain "
             "one");
    if (line.ends_with('\\'))
      remark(Remark::Kind::warning, "the line ends in a backslash, but a crontab has no line continuation");
    if (!account.empty() && !has_account(account))
      remark(Remark::Kind::warning, fmt::format("there is no account {} on this machine", quote(account)));
    lines_like_system_ += starts_with_account(line) ? 1 : 0;
    note_differences(schedule, account);

    if (!env_json_) env_json_ = scope_.env_as_json();
    TaskSet::Entry& entry = set_.entries.emplace_back(TaskSet::Entry{.place = place()});
    entry.values.reserve(kUsualColumns);
    const auto set = [&](Column column, std::string value) {
      if (!value.empty()) entry.values.emplace_back(column, std::move(value));
    };
    set(Column::description, comment_);
    set(Column::cron, std::move(schedule));
    set(Column::timezone, scope_.timezone);
    set(Column::jitter, scope_.jitter);
    set(Column::command, std::move(command.text));
    set(Column::input, std::move(command.input));
    set(Column::env, *env_json_);
    set(Column::workdir, is_cron() ? "~" : "");
    set(Column::run_as, std::string(account));
    set(Column::overlap, is_cron() ? "allow" : "skip");
    set(Column::missed, "skip");
    set(Column::mailto, scope_.mailto.value_or(""));
  }

  /// `mail -s x` and `sync` are commands, though accounts have those names.
  bool starts_with_account(std::string_view command) {
    if (options_.system || lines_like_system_ < set_.entries.size()) return false;
    const std::string_view first = take_word(command);
    return !command.empty() && !command.starts_with('-') && !is_digit(first.front()) && has_account(first);
  }

  bool has_account(std::string_view name) {
    const auto [entry, is_new] = accounts_.try_emplace(std::string(name));
    if (is_new) entry->second = look_up_account(entry->first).has_value();
    return entry->second;
  }

  void note_differences(std::string_view schedule, std::string_view account) {
    if (equal_ignoring_case(schedule, "@reboot")) notes_.insert("@reboot tasks first run at the next boot");
    if (!scope_.jitter.empty() || schedule.find('~') != std::string_view::npos)
      notes_.insert("~ and RANDOM_DELAY pick once for each task, and not afresh at each start");
    if (!is_cron()) return;
    if (!scope_.mailto)
      notes_.insert(
          "with no MAILTO, cron mailed output to the job's owner; tickd logs it and keeps it with the run");
    notes_.insert(
        account.empty()
            ? "jobs run under the daemon's account and inherit its environment; --run-as names another"
            : "jobs run under their own accounts, which takes a daemon that runs as root, and get nothing "
              "from PAM or /etc/environment");
  }

  void add_notes() {
    for (const std::string_view note : notes_)
      remarks_.push_back({Remark::Kind::note, file_name_, std::string(note)});
  }

  const std::string& file_name_;
  const CrontabOptions& options_;
  Remarks& remarks_;
  TaskSet set_{.is_crontab = true};
  Scope scope_;
  std::optional<std::string> env_json_;
  std::string comment_;
  std::size_t line_number_ = 0;
  std::size_t lines_like_system_ = 0;
  std::map<std::string, bool> accounts_;
  std::set<std::string_view> notes_;
};

}  // namespace

TaskSet read_crontab(std::string_view text, const std::string& file_name, const CrontabOptions& options,
                     Remarks& remarks) {
  return CrontabReader(file_name, options, remarks).read(text);
}

}  // namespace tickd
