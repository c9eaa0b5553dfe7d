// `run` and `kill`.

#include "cli/report.hpp"
#include "ops/orders.hpp"

namespace tickd {
namespace {

int exit_status_of(const Run& run) {
  constexpr int kTimedOut = 124;  // As timeout(1) says it.
  if (run.status == Status::succeeded) return 0;
  if (run.status == Status::timed_out) return kTimedOut;
  return run.status == Status::failed ? run.exit_code.value_or(1) : 1;
}

/// Follows the run through all its attempts.
int wait_for(const Invocation& invocation, Catalog& catalog, RunRecord record) {
  const bool as_json = invocation.wants_json();
  std::string output;
  for (std::optional<RunRecord> next = record; next; next = retry_of(catalog, record)) {
    if (!as_json && !next->run.started_at && !next->run.finished_at)
      tell(fmt::format("Run {} {}", next->run.id, describe_outcome(next->run)), Colour::faint);
    output.clear();
    record = follow_run(catalog, next->run.id, [&](std::string_view bytes) {
      as_json ? void(output += bytes) : print_job_output(bytes);
    });
    const Run& run = record.run;
    const std::string took =
        run.started_at ? fmt::format(" ({})", rough_duration(run.finished_at.value() - *run.started_at)) : "";
    if (!as_json)
      tell(fmt::format("Run {} of {} {}{}", run.id, record.label(), describe_outcome(run), took),
           colour_of(run.status));
  }
  if (as_json) print_json([&](JsonObject& object) { add_run_with_output(object, record, output); });
  return exit_status_of(record.run);
}

int run(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  const LocalTime time = invocation.local_time();
  const TaskView view = catalog.find(invocation.arguments.front());
  const RunRecord record = run_now(
      catalog, view, invocation.parsed("slot", [&](std::string_view text) { return time.parse(text); }));
  if (!invocation.wants_json() && record.run.scheduled_at < time.now)
    tell("It runs for the slot of " + time.both(record.run.scheduled_at), Colour::faint);
  if (invocation.has("wait")) return wait_for(invocation, catalog, record);
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) { add_run(object, record); });
  } else {
    say(fmt::format("Run {} of {} {}; see tickd logs --run {} --follow", record.run.id, record.label(),
                    describe_outcome(record.run), record.run.id));
  }
  return record.run.status == Status::skipped ? 1 : 0;
}

int kill(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  std::vector<RunRecord> ended;
  for (const RunId id : kill_now(catalog, catalog.find_even_deleted(invocation.arguments.front())))
    ended.push_back(follow_run(catalog, id, [](std::string_view) {}));
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) { append_objects(object.key("runs"), ended, add_run); });
    return 0;
  }
  for (const RunRecord& record : ended)
    say(fmt::format("Run {} of {} {}.", record.run.id, record.label(), to_phrase(record.run.status)));
  return 0;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Have the daemon run a task now, exactly as its schedule would",
          .example = "tickd run dump --wait",
          .arguments = kOneTask,
          .flags = {{.name = "wait",
                     .help = "Print the job's output as it comes, and exit with its status",
                     .letter = 'w'},
                    {.name = "slot",
                     .value_name = "TIME",
                     .help = "Its TICKD_SCHEDULED_AT (default: now, or the slot at which its chain stopped)"},
                    json_flag()},
          .run = run};
}

Command kill_command() {
  return {.name = "kill",
          .summary = "End a task's running jobs, or if there are none, its waiting runs",
          .example = "tickd kill dump",
          .arguments = kOneTask,
          .flags = {json_flag()},
          .run = kill};
}

}  // namespace tickd
