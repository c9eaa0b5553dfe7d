#include <numeric>

#include <fmt/format.h>

#include "cli/report.hpp"
#include "cli/table.hpp"
#include "ops/health.hpp"

namespace tickd {
namespace {

int probe_task(const Invocation& invocation, Catalog& catalog, const std::string& task) {
  const TaskView view = catalog.find(task);
  const Verdict verdict =
      probe(catalog, view, invocation.parsed("max-age", parse_period), invocation.local_time());
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add_boolean("healthy", verdict.healthy);
      object.add_boolean("serving", catalog.is_served());
      object.add("task", view.task.label());
      object.add("last_success", view.progress.last_success);
      object.add("message", verdict.sentence);
    });
  } else {
    say((verdict.healthy ? "OK: " : "FAILING: ") + verdict.sentence,
        verdict.healthy ? Colour::green : Colour::red);
  }
  return verdict.healthy ? 0 : 1;
}

/// A daemon's loop leaves a note twice a minute. One that has not for long is hung, or cannot write.
std::optional<Instant> stalled_since(Catalog& catalog) {
  const std::vector<Service> services = catalog.records().services();
  if (!catalog.is_served() || services.empty() || services.back().stopped) return std::nullopt;
  return catalog.now() - services.back().seen_at > 4 * kServiceNoteInterval
             ? std::optional(services.back().seen_at)
             : std::nullopt;
}

void print_nodes(const std::vector<NodeRecord>& nodes, const LocalTime& time) {
  Table table({{"NODE"}, {"STATE"}, {"RUNNING"}, {"SINCE"}, {"LABELS", 10}});
  for (const NodeRecord& node : nodes) {
    table.add({{node.name},
               {node.is_draining ? "draining" : "serving", node.is_draining ? Colour::yellow : Colour::green},
               {std::to_string(node.running)},
               {time.both(node.started_at)},
               {node.labels}});
  }
  table.finish();
}

void add_node(JsonObject& object, const NodeRecord& node) {
  const std::vector<std::string_view> labels = split_list(node.labels);
  object.add("name", node.name);
  add_texts(object, "labels", {labels.begin(), labels.end()});
  object.add("state", node.is_draining ? "draining" : "serving");
  object.add("running", node.running);
  object.add("started_at", node.started_at);
  object.add("lease_until", node.lease_until);
}

/// Of a daemon that is alone, and that this process can see.
std::optional<pid_t> pid_of(const std::vector<NodeRecord>& nodes) {
  return nodes.size() == 1 && nodes.front().pid > 0 ? std::optional(nodes.front().pid) : std::nullopt;
}

void print_service(Catalog& catalog, const LocalTime& time) {
  const std::vector<Service> services = catalog.records().services();
  if (const std::vector<NodeRecord> nodes = catalog.nodes(); !nodes.empty()) {
    const std::optional<pid_t> pid = pid_of(nodes);
    say(fmt::format("tickd is serving {}{}{}.", catalog.name(), pid ? fmt::format(", as pid {}", *pid) : "",
                    services.empty() ? "" : ", since " + time.both(services.back().started_at)),
        Colour::green);
    if (catalog.is_cluster()) print_nodes(nodes, time);
    if (const std::optional<Instant> since = stalled_since(catalog))
      say(fmt::format("It has written nothing since {}, so it is hung or cannot write; see its log.",
                      time.both(*since)),
          Colour::red);
    return;
  }
  say(fmt::format("No daemon is serving {}, so nothing will run.", catalog.name()), Colour::red);
  if (!services.empty())
    say(fmt::format("The last one {} {}.", services.back().stopped ? "stopped" : "died soon after",
                    time.both(services.back().seen_at)));
}

void print_overview(const Overview& overview, const std::vector<Pause>& pauses, const LocalTime& time) {
  std::vector<std::string> counts;
  for (std::size_t i = 0; i < kStateNames.size(); ++i) {
    if (overview.states[i] > 0) counts.push_back(fmt::format("{} {}", overview.states[i], kStateNames[i]));
  }
  say(fmt::format("{}{}{}.", count_of(std::reduce(overview.states.begin(), overview.states.end()), "task"),
                  counts.empty() ? "" : ": ", fmt::join(counts, ", ")));
  for (const Pause& pause : pauses) say("Paused: " + describe_pause(pause, time), Colour::yellow);
  for (const std::string& problem : overview.invalid) say("Invalid: " + problem, Colour::red);
  for (const std::string& task : overview.stuck)
    say(fmt::format("Stuck: {}, whose slots keep being skipped for one run", task), Colour::red);
  for (const RunRecord& failure : overview.failing) {
    say(fmt::format("Failing: {}, {}, {}", failure.label(),
                    time.relative(failure.run.finished_at.value_or(time.now)), describe_outcome(failure.run)),
        Colour::red);
  }
}

void add_overview(JsonObject& object, const Overview& overview, const std::vector<Pause>& pauses) {
  object.key("tasks") += json_object([&](JsonObject& states) {
    for (std::size_t i = 0; i < kStateNames.size(); ++i)
      states.add(kStateNames[i], static_cast<std::int64_t>(overview.states[i]));
  });
  append_objects(object.key("pauses"), pauses, add_pause);
  add_texts(object, "invalid", overview.invalid);
  add_texts(object, "stuck", overview.stuck);
  append_objects(object.key("failing"), overview.failing, add_run);
}

int status(const Invocation& invocation) {
  const std::optional<std::string> task = invocation.flag("task");
  if (!task && invocation.flag("max-age")) throw UsageError("--max-age needs --task");
  Catalog catalog(invocation.settings);
  if (task) return probe_task(invocation, catalog, *task);
  const std::optional<Overview> overview =
      invocation.has("brief") ? std::nullopt : std::optional(survey(catalog));
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add_boolean("serving", catalog.is_served());
      object.add("pid", pid_of(catalog.nodes()));
      if (catalog.is_cluster()) append_objects(object.key("nodes"), catalog.nodes(), add_node);
      object.add("stalled_since", stalled_since(catalog));
      object.add("db", catalog.name());
      if (overview) add_overview(object, *overview, catalog.active_pauses());
    });
  } else {
    print_service(catalog, invocation.local_time());
    if (overview) print_overview(*overview, catalog.active_pauses(), invocation.local_time());
  }
  return catalog.is_served() && !stalled_since(catalog) ? 0 : 1;
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .summary = "Say whether a daemon is serving, and what needs attention; exits 1 if none is",
      .example = "tickd status --task dump --max-age 26h",
      .flags =
          {{.name = "task",
            .value_name = "TASK",
            .help =
                "Probe this task: also exit 1 if it is invalid, disabled or stuck, or its last run failed"},
           {.name = "max-age",
            .value_name = "DURATION",
            .help = "With --task: exit 1 unless it has succeeded this recently"},
           {.name = "brief", .help = "Only the daemon, without reading the tasks"},
           json_flag()},
      .run = status};
}

}  // namespace tickd
