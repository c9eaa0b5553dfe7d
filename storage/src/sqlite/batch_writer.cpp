#include "sqlite/batch_writer.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace tickd::sqlite {
namespace {

using sql::kFooting;
using sql::kPosition;

// Parameters 1 and 2 are the key and version.
constexpr std::string_view kPositionValues = "?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13";
constexpr std::string_view kFootingValues = "?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24";

/// One statement for this many runs finds the end of the table once, and takes little more than half the
/// time.
constexpr std::size_t kGroup = 32;

/// Far longer than a request lives, so that setting the clock back does not revive one.
constexpr Duration kAnswerLifetime = std::chrono::days{30};

// OR IGNORE also spares SQLite the statement journal that it would keep for every row.
std::string update_progress(std::string_view more) {
  return fmt::format(
      "UPDATE OR IGNORE progress SET version = ?2 + 1, ({}) = ({}){} WHERE key = ?1 AND version = ?2",
      kPosition, kPositionValues, more);
}

// So does OR FAIL; any failure rolls back the whole batch anyway.
std::string insert_runs(std::size_t count) {
  std::string text = R"(
      INSERT OR FAIL INTO run (id, status, ordinal, previous, started_at, finished_at, exit_code, detail,
                               task_key, scheduled_at, attempt, slots, origin) VALUES )";
  for (std::size_t i = 0; i < count; ++i) text += "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?),";
  text.pop_back();
  return text;
}

}  // namespace

BatchWriter::BatchWriter(Connection& connection, sql::StateReader& reader, Records& records)
    : connection_(connection),
      reader_(reader),
      records_(records),
      insert_progress_(connection,
                       fmt::format("INSERT OR IGNORE INTO progress (version, {}, {}) VALUES (?2 + 1, {}, {})",
                                   kPosition, kFooting, kPositionValues, kFootingValues)),
      update_progress_(connection, update_progress("")),
      update_with_footing_(connection,
                           update_progress(fmt::format(
                               ", ({}) = ({}), former_id = coalesce(task_id, former_id), "
                               "former_name = CASE WHEN ?14 IS NULL THEN coalesce(name, former_name) END",
                               kFooting, kFootingValues))),
      insert_run_(connection, insert_runs(1)),
      insert_group_(connection, insert_runs(kGroup)),
      update_run_(connection, R"(
          UPDATE OR FAIL run SET (status, ordinal, previous, started_at, finished_at, exit_code, detail)
                               = (?2, ?3, ?4, ?5, ?6, ?7, ?8)
          WHERE id = ?1)"),
      put_open_(connection, R"(
          INSERT INTO open_run (task_key, run_id, not_before, waits_its_turn, asked_wait, retry_of, alert,
                                owner, process, mutex, timeout, kill)
          VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
          ON CONFLICT (task_key, run_id) DO UPDATE
          SET (not_before, owner, process, mutex, timeout, kill) = (?3, ?8, ?9, ?10, ?11, ?12))") {}

std::vector<bool> BatchWriter::write(std::span<Decision* const> decisions) {
  new_runs_.clear();
  last_id_ = last_run_.with().first<RunId>().value_or(0);
  std::vector<bool> won;
  won.reserve(decisions.size());
  for (Decision* decision : decisions) won.push_back(!has_lost(*decision) && write(*decision));
  insert_new_runs();
  return won;
}

bool BatchWriter::has_lost(const Decision& decision) {
  const auto wants_taken_mutex = [&](const Run& run) {
    if (!run.unsaved || !run.holding || run.holding->mutex.empty()) return false;
    const auto holder = reader_.mutex_holder(run.holding->mutex);
    return holder && holder->run != run.id &&
           std::ranges::count(decision.finished, holder->run, &Run::id) == 0;
  };
  const auto is_answered = [&](const Summons& summons) {
    return summons.requested_at ? records_.answer_to(summons).has_value()
                                : !summons_exists_.with(summons.id).first<bool>();
  };
  return std::ranges::any_of(decision.progress.open, wants_taken_mutex) ||
         std::ranges::any_of(decision.answered, is_answered);
}

bool BatchWriter::write(Decision& decision) {
  Progress& progress = decision.progress;
  RunId next_id = last_id_;
  sql::Link link{.ordinal = progress.finished_runs, .previous = progress.last_finished_run};
  for (Run& run : decision.finished) {
    if (run.id == 0) run.id = ++next_id;
  }
  if (!write_progress(progress, sql::last_link(decision), decision.footing_changed)) return false;

  for (const Run& run : decision.finished) {
    ++link.ordinal;
    write_run(progress.key, run, link);
    if (run.id <= last_id_) delete_open_.with(progress.key, run.id).run();
    link.previous = run.id;
  }
  for (Run& run : progress.open) {
    if (run.id == 0) run.id = ++next_id;
    if (!run.unsaved) continue;
    write_run(progress.key, run, std::nullopt);
    sql::add_open_run(put_open_.with().parameters(), progress.key, run);
    put_open_.run();
  }
  last_id_ = next_id;

  for (const Summons& summons : decision.answered) answer(summons, sql::answer_in(decision, summons));
  for (const Summons& summons : decision.summonses) {
    sql::add_summons(insert_summons_.with().parameters(), summons);
    insert_summons_.run();
  }
  return true;
}

/// False if its version has moved, or its id or name is taken.
bool BatchWriter::write_progress(Progress& progress, sql::Link last, bool with_footing) {
  const bool is_new = progress.key == 0;
  Query& update = with_footing ? update_with_footing_ : update_progress_;
  Query& query = is_new ? insert_progress_ : update;
  sql::add_position(query.with(progress.key, progress.version).parameters(), progress, last);
  const std::string started_ahead = sql::encode_instants(progress.footing.started_ahead);
  if (is_new || with_footing) sql::add_footing(query.parameters(), progress.footing, started_ahead);
  query.run();
  if (connection_.changed_rows() == 0) return false;
  if (is_new) progress.key = sqlite3_last_insert_rowid(connection_.handle());
  sql::note_written(progress, last);
  return true;
}

void BatchWriter::write_run(TaskKey key, const Run& run, std::optional<sql::Link> link) {
  if (!run.output.bytes.empty()) {
    sql::add_output(put_output_.with().parameters(), run);
    put_output_.run();
  }
  if (run.id > last_id_) {
    new_runs_.push_back({.key = key, .run = &run, .link = link});
    return;
  }
  sql::add_outcome(update_run_.with().parameters(), run, link);
  update_run_.run();
}

void BatchWriter::insert_new_runs() {
  for (std::span<const NewRun> left = new_runs_; !left.empty();) {
    const std::size_t count = left.size() >= kGroup ? kGroup : 1;
    Query& query = (count == kGroup ? insert_group_ : insert_run_).with();
    for (const auto& [key, run, link] : left.first(count)) {
      sql::add_outcome(query.parameters(), *run, link);
      sql::add_occasion(query.parameters(), key, *run);
    }
    query.run();
    left = left.subspan(count);
  }
}

void BatchWriter::answer(const Summons& summons, RunId run) {
  if (!summons.requested_at) {
    delete_summons_.with(summons.id).run();
    return;
  }
  expire_answers_.with(*summons.requested_at - kAnswerLifetime).run();
  insert_answer_.with(summons.requested_at, summons.id, run).run();
}

}  // namespace tickd::sqlite
