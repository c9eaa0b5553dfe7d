#include "sql/state_rows.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

namespace tickd::sql {
namespace {

std::vector<Instant> decode_instants(std::string_view text) {
  std::vector<Instant> instants;
  if (text.empty()) return instants;
  std::istringstream in{std::string(text)};
  for (Duration::rep count = 0; in >> count;) instants.emplace_back(Duration{count});
  return instants;
}

}  // namespace

std::string encode_instants(const std::vector<Instant>& instants) {
  std::string text;
  for (const Instant instant : instants) text += fmt::format("{} ", instant.time_since_epoch().count());
  return text;
}

std::string select_progress(std::string_view condition) {
  return fmt::format("SELECT key, version, {}, {} FROM progress WHERE {}", kPosition, kFooting, condition);
}

std::optional<ProgressRecord> next_progress(Query& query) {
  std::optional<ProgressRecord> record;
  if (!query.next()) return record;
  Progress& p = record.emplace().progress;
  query.into(p.key, p.version, p.wake_at, p.cursor, p.last_slot, p.delayed_until, p.last_success,
             p.clock.node, p.clock.daemon, p.clock.stepped, record->has_open_runs, p.finished_runs,
             p.last_finished_run);
  Footing& f = p.footing;
  query.into(f.task_id, f.name, f.standing, f.deleted_at, f.fingerprint, f.anchor, f.boot, f.alerted_at,
             f.stuck_at, f.was_rescheduled);
  f.started_ahead = decode_instants(query.take<std::string_view>());
  return record;
}

void add_position(Values& values, const Progress& progress, Link last) {
  const Progress& p = progress;
  values.add(p.wake_at, p.cursor, p.last_slot, p.delayed_until, p.last_success, p.clock.node, p.clock.daemon,
             p.clock.stepped, p.open.size(), last.ordinal, last.previous);
}

void add_footing(Values& values, const Footing& footing, std::string_view started_ahead) {
  const Footing& f = footing;
  values.add(f.task_id, TextOrNull{f.name}, f.standing, f.deleted_at, f.fingerprint, f.anchor, f.boot,
             f.alerted_at, f.stuck_at, f.was_rescheduled, TextOrNull{started_ahead});
}

std::string select_open_runs(std::string_view condition) {
  return fmt::format(R"(
      SELECT open_run.task_key, id, scheduled_at, started_at, attempt, status, detail, origin, not_before,
             waits_its_turn, asked_wait, retry_of, alert, owner, process, mutex, timeout, kill
      FROM open_run JOIN run ON id = run_id WHERE open_run.task_key {} ORDER BY attempt = 1, id)",
                     condition);
}

Run take_open_run(Query& query) {
  Run run{.unsaved = false};
  query.into(run.id, run.scheduled_at, run.started_at, run.attempt, run.status, run.detail, run.origin,
             run.not_before, run.waits_its_turn, run.asked_wait, run.retry_of, run.alert);
  if (!run.started_at) return run;
  Holding& holding = run.holding.emplace();
  query.into(holding.owner, holding.process, holding.mutex, holding.timeout, holding.kill);
  return run;
}

void add_outcome(Values& values, const Run& run, std::optional<Link> link) {
  values.add(run.id, run.status);
  link ? values.add(link->ordinal, link->previous) : values.add(std::nullopt, std::nullopt);
  values.add(run.started_at, run.finished_at, run.exit_code, TextOrNull{run.detail});
}

void add_occasion(Values& values, TaskKey key, const Run& run) {
  values.add(key, run.scheduled_at, run.attempt, run.slots, run.origin);
}

void add_open_run(Values& values, TaskKey key, const Run& run) {
  values.add(key, run.id, run.not_before, run.waits_its_turn, run.asked_wait, run.retry_of,
             TextOrNull{run.alert});
  if (const std::optional<Holding>& holding = run.holding) {
    values.add(holding->owner, TextOrNull{holding->process}, TextOrNull{holding->mutex}, holding->timeout,
               TextOrNull{holding->kill});
  } else {
    values.add(std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }
}

void add_output(Values& values, const Run& run) {
  values.add(run.id, run.output.cut_at, run.output.cut_bytes, Blob{run.output.bytes});
}

void add_summons(Values& values, const Summons& summons) {
  values.add(summons.kind, TextOrNull{summons.task}, summons.task_id, summons.scheduled_at,
             TextOrNull{summons.text});
}

RunId answer_in(const Decision& decision, const Summons& request) {
  for (const std::vector<Run>* runs : {&decision.progress.open, &decision.finished}) {
    if (const auto run = std::ranges::find(*runs, request.id, &Run::request); run != runs->end())
      return run->id;
  }
  return 0;
}

}  // namespace tickd::sql
