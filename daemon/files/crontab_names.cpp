#include "files/crontab_names.hpp"

#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "files/sources.hpp"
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

/// From the closest to the loosest.
enum Likeness : std::uint8_t {
  same_line,
  other_environment,
  other_account,
  other_schedule,
  other_arguments,
  same_program
};
using Likenesses = std::array<std::uint64_t, same_program + 1>;

/// `row` is a TaskRow or an entry.
Likenesses likenesses_of(const auto& row, const std::string& stem) {
  const auto hash = [&](Column column) { return std::hash<std::string_view>{}(row[column]); };
  const StableHash job = StableHash().add(hash(Column::command)).add(hash(Column::input));
  const StableHash timed = StableHash(job).add(hash(Column::cron));
  const StableHash own = StableHash(timed).add(hash(Column::run_as));
  const StableHash program = StableHash().add(hash(Column::run_as)).add(stem);
  return {StableHash(own).add(hash(Column::env)).add(hash(Column::timezone)).value(),
          own.value(),
          timed.value(),
          StableHash(job).add(hash(Column::run_as)).value(),
          StableHash(program).add(hash(Column::cron)).value(),
          program.value()};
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

struct FormerRow {
  std::string name;  // Empty once a line has it.
  Likenesses likenesses{};
};

void add_rows_from(std::string_view source, Database& store, std::vector<FormerRow>& into) {
  for (const TaskId id : store.editor().rows_from(source)) {
    const TaskRow& row = *store.row(id);
    into.push_back(
        {std::string(row[Column::name]), likenesses_of(row, name_for_command(row[Column::command]))});
  }
}

void continue_rows(std::span<Line> lines, std::span<FormerRow> rows, Likeness loosest) {
  for (std::size_t level = same_line; level <= loosest; ++level) {
    std::unordered_map<std::uint64_t, std::vector<std::string*>> free_names;
    for (std::size_t at = rows.size(); at-- > 0;) {
      if (auto& [name, likenesses] = rows[at]; !name.empty())
        free_names[likenesses.at(level)].push_back(&name);
    }
    if (free_names.empty()) return;
    for (Line& line : lines) {
      const auto alike = line.is_named ? free_names.end() : free_names.find(line.likenesses.at(level));
      if (alike == free_names.end() || alike->second.empty()) continue;
      line.give(std::exchange(*alike->second.back(), {}));
      alike->second.pop_back();
    }
  }
}

/// A file that has gone, or is one of these under another path, no longer has a claim to its rows.
bool has_let_go(const std::string& source, const std::vector<TaskSet>& sets) {
  std::error_code error;
  if (source.starts_with(kPipedSource) ||
      (source.starts_with('/') && !std::filesystem::exists(source, error) && !error))
    return true;
  return std::ranges::any_of(
      sets, [&](const TaskSet& set) { return std::filesystem::equivalent(source, set.source, error); });
}

void meet_twins(std::vector<Line>& lines, const std::vector<TaskSet>& sets, Database& store, bool take_over,
                Remarks& remarks) {
  for (const std::string& source : store.editor().values_of(Column::source)) {
    std::erase_if(lines, [](const Line& line) { return line.is_named; });
    if (lines.empty() || std::ranges::count(sets, source, &TaskSet::source) > 0) continue;
    std::vector<FormerRow> rows;
    add_rows_from(source, store, rows);
    continue_rows(lines, rows, other_environment);
    if (take_over || has_let_go(source, sets)) continue;
    for (const Line& line : lines) {
      if (!line.is_named) continue;
      remarks.push_back({.place = line.entry->place,
                         .text = fmt::format("this job is already the task {}, from {}; use --take-over to "
                                             "move it here, or import both files at once to run it twice",
                                             (*line.entry)[Column::name], source)});
    }
  }
}

void give_new_names(std::vector<Line>& lines, RowSource& rows) {
  std::erase_if(lines, [](const Line& line) { return line.is_named; });
  std::unordered_map<std::string_view, std::vector<std::pair<std::uint64_t, Line*>>> by_stem;
  for (Line& line : lines) by_stem[line.stem].emplace_back(line.likenesses.front(), &line);
  for (auto& [stem, namesakes] : by_stem) {
    std::ranges::sort(namesakes);
    for (int number = 1; const auto& [likeness, line] : namesakes) {
      for (; !line->is_named; ++number) {
        std::string name = number == 1 ? line->stem : line->stem + '-' + std::to_string(number);
        if ((number == 1 || !by_stem.contains(name)) && !rows.row_named(name)) line->give(std::move(name));
      }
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

void name_crontab_entries(std::vector<TaskSet>& sets, Database& store, const SyncOptions& options,
                          Remarks& remarks) {
  std::vector<Line> lines;
  std::vector<FormerRow> rows;
  for (TaskSet& set : sets) {
    if (!set.is_crontab) continue;
    const std::size_t first_row = rows.size();
    add_rows_from(set.source, store, rows);
    for (TaskSet::Entry& entry : set.entries) {
      Line& line =
          lines.emplace_back(Line{.entry = &entry, .stem = name_for_command(entry[Column::command])});
      line.likenesses = likenesses_of(entry, line.stem);
    }
    continue_rows(std::span(lines).last(set.entries.size()), std::span(rows).subspan(first_row),
                  other_schedule);
  }
  // A row that would otherwise be pruned may as well go on, with its pause and its history.
  continue_rows(lines, rows, options.prune ? same_program : other_arguments);
  meet_twins(lines, sets, store, options.take_over, remarks);
  give_new_names(lines, store);
}

}  // namespace tickd
