// `import` and `apply`.

#include <malloc.h>

#include "cli/crontab_flags.hpp"
#include "cli/report.hpp"
#include "files/sources.hpp"
#include "files/task_json.hpp"
#include "ops/secrets.hpp"
#include "ops/sync.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 3> kChangeNames{"added", "updated", "removed"};

std::string shown(Column column, const std::string& value) {
  constexpr std::size_t kLongest = 200;
  return value.empty() ? "(none)"
                       : masked(column, value).substr(0, kLongest) + (value.size() > kLongest ? "…" : "");
}

void print_diff(const SyncResult& result, bool dry_run) {
  constexpr std::size_t kMostShown = 200;
  constexpr std::array kColours{Colour::green, Colour::yellow, Colour::red};
  const std::size_t count = dry_run ? result.changes.size() : std::min(result.changes.size(), kMostShown);
  for (const RowChange& change : std::span(result.changes).first(count)) {
    const auto kind = static_cast<std::size_t>(change.kind);
    say(fmt::format("{} {}", "+~-"[kind], change.task), kColours.at(kind));
    for (const auto& [column, from, to] : change.differences) {
      say(fmt::format("    {}: {}{}", info(column).name,
                      change.kind == RowChange::Kind::added ? "" : shown(column, from) + " -> ",
                      shown(column, to)));
    }
  }
  if (count < result.changes.size()) say(fmt::format("and {} more", result.changes.size() - count));
  say(result.summary() + (dry_run ? "; this was a dry run, so nothing was changed." : "."), Colour::bold);
}

void add_result(JsonObject& object, const SyncResult& result) {
  object.add_boolean("changed", !result.changes.empty());
  for (std::size_t i = 0; i < kChangeNames.size(); ++i)
    object.add(kChangeNames[i], static_cast<std::int64_t>(result.count(static_cast<RowChange::Kind>(i))));
  object.add("unchanged", static_cast<std::int64_t>(result.unchanged));
  append_objects(object.key("changes"), result.changes, [](JsonObject& one, const RowChange& change) {
    one.add("task", change.task);
    one.add("change", kChangeNames[static_cast<std::size_t>(change.kind)]);
    append_objects(one.key("columns"), change.differences,
                   [](JsonObject& values, const RowChange::Difference& difference) {
                     values.add("column", info(difference.column).name);
                     values.add("from", masked(difference.column, difference.from));
                     values.add("to", masked(difference.column, difference.to));
                   });
  });
}

SyncResult sync(Catalog& catalog, std::vector<TaskSet>& sets, SyncOptions options, Remarks& remarks) {
  mallopt(M_MXFAST, 0);  // SQLite's triggers would have glibc merge its small free blocks for every row.
  ProgressLine progress("Writing");
  options.on_progress = [&](std::size_t done, std::size_t total) { progress.show(done, total); };
  SyncResult result = sync_tasks(catalog.store(), catalog.host_for_edits(), sets, options, remarks);
  return count_errors(remarks) == 0 ? std::move(result) : SyncResult{};
}

int report(const Invocation& invocation, const SyncResult& result, const Remarks& remarks) {
  const std::size_t errors = count_errors(remarks);
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      add_result(object, result);
      add_remarks(object, remarks);
    });
    if (errors == 0) return 0;
  } else if (errors == 0) {
    print_diff(result, invocation.has("dry-run"));
  }
  if (errors == 1 && remarks.size() == 1) throw Error(remarks.front().line() + " (nothing was changed)");
  tell_remarks(remarks);
  if (errors > 0) throw Error(count_of(errors, "error") + ", so nothing was changed");
  return 0;
}

int import_crontabs(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  Remarks remarks;
  std::vector<TaskSet> sets;
  for (const std::string& path : invocation.arguments) {
    for (TaskSet& set :
         load_crontabs(path, crontab_options(invocation), &catalog.store().editor(), remarks)) {
      const bool is_repeated = std::ranges::count(sets, set.source, &TaskSet::source) > 0;
      if (is_repeated && set.source.starts_with(kPipedSource)) throw UsageError("import one pipe at a time");
      if (!is_repeated) sets.push_back(std::move(set));
    }
  }
  // What comes down a pipe may be another crontab each time.
  const bool is_piped =
      std::ranges::any_of(sets, [](const TaskSet& set) { return set.source.starts_with(kPipedSource); });
  if (is_piped && std::ranges::all_of(sets, &TaskSet::is_blank))
    remarks.push_back({.place = "stdin", .text = "is empty"});
  const SyncResult result = sync(catalog, sets,
                                 {.dry_run = invocation.has("dry-run"),
                                  .prune = invocation.choice("prune").value_or(!is_piped),
                                  .take_over = invocation.has("take-over")},
                                 remarks);
  if (result.left_over > 0)
    remarks.push_back(
        {Remark::Kind::note, "",
         count_of(result.left_over, "task") + " from an earlier import stayed; --prune removes them"});
  if (result.count(RowChange::Kind::added) > 0)
    remarks.push_back(
        {Remark::Kind::note, "",
         "cron goes on running these lines until you take them out of it; each job would then run twice"});
  return report(invocation, result, remarks);
}

int apply(const Invocation& invocation) {
  const std::string& path = invocation.arguments.front();
  const SyncOptions options{.dry_run = invocation.has("dry-run"),
                            .prune = invocation.has("prune"),
                            .allow_empty = invocation.has("allow-empty"),
                            .take_over = invocation.has("take-over")};
  if (source_of(path) == kPipedSource && options.prune && !invocation.flag("source"))
    throw UsageError("--prune on standard input needs --source, to say whose rows may go");
  Catalog catalog(invocation.settings);
  Remarks remarks;
  std::vector<TaskSet> sets;
  if (const std::optional<std::string> text = read_input(path, remarks)) {
    sets.push_back(read_task_json(*text, path == "-" ? "stdin" : path, remarks));
    sets.back().source = invocation.flag("source").value_or(source_of(path));
    if (sets.back().source.empty()) throw UsageError("--source: the value is empty");
  }
  const SyncResult result = sync(catalog, sets, options, remarks);
  if (result.left_over > 0)
    remarks.push_back(
        {Remark::Kind::note, path,
         "no longer has " + count_of(result.left_over, "task") + " that it added; --prune removes them"});
  return report(invocation, result, remarks);
}

Flag dry_run_flag() { return {.name = "dry-run", .help = "Show what would change, but change nothing"}; }

}  // namespace

Command import_command() {
  return {.name = "import",
          .summary = "Make tasks from crontabs, a folder of them, or - for standard input",
          .example = "crontab -l | tickd import - --dry-run",
          .arguments = {.name = "FILE", .least = 1, .most = Arguments::kAny},
          .flags = {system_flag(),
                    {.name = "run-as",
                     .value_name = "ACCOUNT",
                     .help = "Whose crontab it is, for a daemon run as root"},
                    {.name = "prune",
                     .help = "Remove tasks whose lines have gone (default: yes, but for a pipe)"},
                    {.name = "take-over", .help = "Claim identical jobs that another file manages"},
                    dry_run_flag(),
                    json_flag()},
          .settings = {"db", "dialect"},
          .run = import_crontabs};
}

Command apply_command() {
  return {.name = "apply",
          .summary = "Bring the table in step with a JSON file, in one transaction",
          .example = "tickd apply tasks.json --prune",
          .arguments = {.name = "FILE", .least = 1, .most = 1},
          .flags = {{.name = "prune", .help = "Remove the file's own tasks that it no longer has"},
                    {.name = "allow-empty", .help = "Prune even if the file has no tasks at all"},
                    {.name = "take-over", .help = "Claim tasks of the same name that another file manages"},
                    {.name = "source",
                     .value_name = "TEXT",
                     .help = "What marks the file's own tasks (default: its full path)"},
                    dry_run_flag(),
                    json_flag()},
          .run = apply};
}

}  // namespace tickd
