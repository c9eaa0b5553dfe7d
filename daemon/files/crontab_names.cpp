#include "files/crontab_names.hpp"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "tickd/stable_hash.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kLongestName = 40;

/// Commands that prepare for the real one, and programs that only run their argument.
constexpr auto kPreludes = std::to_array<std::string_view>(
    {"cd", "test", "[", "sleep", "source", ".", "export", "umask", "command", "unset"});
constexpr auto kWrappers = std::to_array<std::string_view>(
    {"nohup", "nice", "ionice", "timeout", "flock", "env", "exec", "sudo", "chronic", "sh", "bash", "php",
     "python", "node", "perl", "ruby", "(", "{"});

std::string_view base_name(std::string_view word) { return word.substr(word.rfind('/') + 1); }

bool says_nothing(std::string_view word) {
  const std::string_view base = base_name(word);
  const std::string_view unversioned = base.substr(0, base.find_last_not_of("0123456789.") + 1);
  return word.starts_with('-') || word.find('=') != std::string_view::npos || word.ends_with(".lock") ||
         base.find_first_not_of("0123456789.smh") == std::string_view::npos ||
         std::ranges::count(kWrappers, unversioned) > 0;
}

std::string name_for_step(const std::vector<std::string_view>& words) {
  const auto program = std::ranges::find_if_not(words, says_nothing);
  if (program == words.end()) return "";
  std::string text(base_name(*program).substr(0, base_name(*program).find('.', 1)));
  const auto is_word = [](char c) { return is_alphanumeric(c) || c == ':' || c == '-' || c == '_'; };
  if (const auto next = program + 1; next != words.end() && is_alphanumeric(next->front()) &&
                                     !is_digit(next->front()) && std::ranges::all_of(*next, is_word)) {
    (text += '-') += *next;
  }
  std::string name;
  for (const char c : text.substr(0, kLongestName)) {
    if (is_alphanumeric(c) || c == '_') name += c;
    if ((c == '-' || c == ':') && !name.empty()) name += '-';
  }
  return std::ranges::all_of(name, is_digit) ? "" : name;
}

/// From the closest likeness to the loosest: the same line; another environment; another schedule; other
/// arguments.
using Likenesses = std::array<std::uint64_t, 4>;

Likenesses likenesses_of(const TaskRow& row, const std::string& stem) {
  const StableHash job =
      StableHash().add(row[Column::run_as]).add(row[Column::command]).add(row[Column::input]);
  const StableHash timed = StableHash(job).add(row[Column::cron]);
  return {StableHash(timed).add(row[Column::env]).add(row[Column::timezone]).value(), timed.value(),
          job.value(), StableHash().add(row[Column::run_as]).add(row[Column::cron]).add(stem).value()};
}

struct Line {
  TaskSet::Entry* entry = nullptr;
  std::string stem;
  Likenesses likenesses{};
  bool is_named = false;

  void give(std::string name) {
    entry->values.emplace_back(Column::name, std::move(name));
    is_named = true;
  }
};

void continue_rows(std::vector<Line>& lines, const std::vector<TaskId>& owned, RowSource& rows) {
  std::vector<std::pair<std::string, Likenesses>> former;
  for (const TaskId id : owned) {
    const TaskRow& row = *rows.row(id);
    former.emplace_back(row[Column::name], likenesses_of(row, name_for_command(row[Column::command])));
  }
  for (std::size_t level = 0; level < Likenesses().size(); ++level) {
    std::unordered_map<std::uint64_t, std::vector<std::string*>> free_names;
    for (std::size_t at = former.size(); at-- > 0;) {
      if (auto& [name, likenesses] = former[at]; !name.empty())
        free_names[likenesses[level]].push_back(&name);
    }
    for (Line& line : lines) {
      const auto alike = line.is_named ? free_names.end() : free_names.find(line.likenesses[level]);
      if (alike == free_names.end() || alike->second.empty()) continue;
      line.give(std::exchange(*alike->second.back(), {}));
      alike->second.pop_back();
    }
  }
}

}  // namespace

std::string name_for_command(std::string_view command) {
  std::vector<std::string_view> step;
  const auto name_unless_prelude = [&] {
    const std::size_t first = !step.empty() && (step.front() == "(" || step.front() == "{") ? 1 : 0;
    return step.size() <= first || std::ranges::count(kPreludes, step[first]) > 0 ? "" : name_for_step(step);
  };
  for (const std::string_view word : split_list(command, ' ')) {
    const bool is_operator = word == "&&" || word == "||" || word == "|" || word == ";";
    if (!is_operator) step.push_back(word.ends_with(';') ? word.substr(0, word.size() - 1) : word);
    if (!is_operator && !word.ends_with(';')) continue;
    if (std::string name = name_unless_prelude(); !name.empty()) return name;
    step.clear();
  }
  const std::string name = name_unless_prelude();
  return name.empty() ? "job" : name;
}

void name_crontab_entries(TaskSet& set, const std::vector<TaskId>& owned, RowSource& rows) {
  std::vector<Line> lines;
  lines.reserve(set.entries.size());
  for (TaskSet::Entry& entry : set.entries) {
    Line& line = lines.emplace_back(Line{.entry = &entry, .stem = name_for_command(entry[Column::command])});
    line.likenesses = likenesses_of(entry.row(), line.stem);
  }
  continue_rows(lines, owned, rows);
  std::erase_if(lines, [](const Line& line) { return line.is_named; });
  std::ranges::stable_sort(lines, {}, &Line::likenesses);

  std::unordered_map<std::string_view, int> tried;
  std::unordered_set<std::string> given;
  for (Line& line : lines) {
    while (!line.is_named) {
      const int number = ++tried[line.stem];
      std::string name = number == 1 ? line.stem : line.stem + '-' + std::to_string(number);
      if (!rows.row_named(name) && given.insert(name).second) line.give(std::move(name));
    }
  }
}

}  // namespace tickd
