// `history` and `logs`.

#include "cli/report.hpp"
#include "ops/orders.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kMostRuns = 1'000'000;

int history(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  RunFilter filter{.failures_only = invocation.has("failed"), .limit = invocation.count(20, kMostRuns)};
  if (!invocation.arguments.empty()) filter.task = catalog.key_of(invocation.arguments.front());
  const std::vector<RunRecord> records = catalog.records().runs(filter);
  if (!invocation.wants_json()) {
    records.empty()
        ? say(filter.failures_only ? "There are no failures on record." : "There are no runs on record.")
        : print_runs(records, invocation.local_time(), !filter.task);
    return 0;
  }
  JsonArrayPrinter array;
  for (const RunRecord& record : records) {
    JsonObject object(array.next());
    add_run(object, record);
  }
  array.finish();
  return 0;
}

/// The one that is running, else the last that started.
RunRecord latest_run(Catalog& catalog, const std::string& task) {
  const TaskKey key = catalog.key_of(task);
  // A hung job may be behind any number of skipped slots, but is found among the open runs.
  for (const std::size_t limit : {std::size_t{100}, kMostRuns}) {
    std::vector<RunRecord> records = catalog.records().runs({.task = key, .limit = limit});
    std::erase_if(records, [](const RunRecord& record) { return !record.run.started_at; });
    const auto running =
        std::ranges::find_if(records, [](const RunRecord& record) { return !record.run.finished_at; });
    if (!records.empty()) return running != records.end() ? *running : records.front();
  }
  throw Error(fmt::format("{} has no run on record that started; see tickd why {}", task, shell_word(task)));
}

RunRecord chosen_run(const Invocation& invocation, Catalog& catalog) {
  const std::optional<RunId> id =
      invocation.parsed("run", [](std::string_view text) { return parse_integer(text, 1, INT64_MAX); });
  if (!id) return latest_run(catalog, invocation.arguments.front());
  const std::optional<RunRecord> record = catalog.records().find_run(*id);
  if (!record) throw Error(fmt::format("there is no run {} in the history", *id));
  if (!invocation.arguments.empty() && catalog.key_of(invocation.arguments.front()) != record->key)
    throw Error(
        fmt::format("run {} is of {}, not of {}", *id, record->label(), invocation.arguments.front()));
  return *record;
}

int logs(const Invocation& invocation) {
  if (invocation.arguments.empty() && !invocation.flag("run"))
    throw UsageError("logs needs a task, or --run");
  Catalog catalog(invocation.settings);
  RunRecord record = chosen_run(invocation, catalog);
  std::string output;
  const auto take = [&](std::string_view bytes) {
    invocation.wants_json() ? void(output += bytes) : print_job_output(bytes);
  };
  if (invocation.has("follow")) {
    record = follow_run(catalog, record.run.id, take);
  } else {
    take(catalog.records().output_of(record.run.id).text());
  }
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) { add_run_with_output(object, record, output); });
  } else {
    tell(fmt::format("Run {} of {} {}", record.run.id, record.label(), describe_outcome(record.run)),
         Colour::faint);
  }
  return 0;
}

}  // namespace

Command history_command() {
  return {
      .name = "history",
      .summary = "Show the latest runs, of one task or of all",
      .example = "tickd history dump --failed",
      .arguments = {.name = "TASK", .most = 1},
      .flags = {{.name = "count", .value_name = "N", .help = "How many to show (default: 20)", .letter = 'n'},
                {.name = "failed", .help = "Only those that failed, timed out or were interrupted"},
                json_flag()},
      .run = history};
}

Command logs_command() {
  return {.name = "logs",
          .summary = "Print what a task's running or last job has printed",
          .example = "tickd logs dump --follow",
          .arguments = {.name = "TASK", .most = 1},
          .flags = {{.name = "follow", .help = "Go on printing until the run ends", .letter = 'f'},
                    {.name = "run", .value_name = "ID", .help = "This run, as history numbers it"},
                    json_flag()},
          .run = logs};
}

}  // namespace tickd
