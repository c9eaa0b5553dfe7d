#include "postgres/batch_writer.hpp"

#include <algorithm>
#include <set>

#include "postgres/row_array.hpp"
#include "sql/state_rows.hpp"

namespace tickd::postgres {
namespace {

constexpr std::size_t kMostOutput = 16 * kMebibyte;

/// The arguments of commit_batch.
class Arrays {
 public:
  Arrays(std::string_view node, RunId first_new_run) : node_(node), first_new_run_(first_new_run) {}

  void add(const Decision& decision) {
    const TaskKey key = decision.progress.key;
    keys_.push_back(key);
    for (const Summons& summons : decision.summonses) {
      sent_.row().add(key);
      sql::add_summons(sent_, summons);
    }
    for (const Summons& summons : decision.answered)
      answers_.row().add(key, summons.id, summons.requested_at, sql::answer_in(decision, summons));
    nudges_.insert(nudges_.end(), decision.nudges.begin(), decision.nudges.end());
    add_runs(decision);
  }

  [[nodiscard]] std::size_t output_bytes() const { return outputs_.bytes(); }

  void bind(Query& query) const {
    query.also(number_array(keys_), positions_.text(), footings_.text(), new_runs_.text(), old_runs_.text(),
               opens_.text(), outputs_.text(), sent_.text(), answers_.text(), number_array(nudges_));
  }

 private:
  void add_runs(const Decision& decision) {
    const Progress& progress = decision.progress;
    sql::Link link{.ordinal = progress.finished_runs, .previous = progress.last_finished_run};
    for (const Run& run : decision.finished) {
      ++link.ordinal;
      add_run(progress.key, run, link);
      link.previous = run.id;
    }
    for (const Run& run : progress.open) {
      if (!run.unsaved) continue;
      add_run(progress.key, run, std::nullopt);
      sql::add_open_run(opens_.row(), progress.key, run);
    }
    add_progress(decision, link);
  }

  void add_progress(const Decision& decision, sql::Link last) {
    const Progress& progress = decision.progress;
    if (progress.version > 0) {
      positions_.row().add(progress.key, progress.version);
      sql::add_position(positions_, progress, last);
    }
    if (progress.version > 0 && !decision.footing_changed) return;
    footings_.row().add(progress.key, progress.version + 1);
    sql::add_position(footings_, progress, last);
    sql::add_footing(footings_, progress.footing, sql::encode_instants(progress.footing.started_ahead));
    footings_.add(std::nullopt, std::nullopt);
  }

  void add_run(TaskKey key, const Run& run, std::optional<sql::Link> link) {
    RowArray& rows = (run.id >= first_new_run_ ? new_runs_ : old_runs_).row();
    sql::add_outcome(rows, run, link);
    sql::add_occasion(rows, key, run);
    rows.add(TextOrNull{run.status == Status::waiting ? "" : node_});
    if (run.output.bytes.empty()) return;
    outputs_.row().add(key);
    sql::add_output(outputs_, run);
  }

  std::string_view node_;
  RunId first_new_run_;
  std::vector<TaskKey> keys_;
  RowArray positions_;
  RowArray footings_;
  RowArray new_runs_;
  RowArray old_runs_;
  RowArray opens_;
  RowArray outputs_;
  RowArray sent_;
  RowArray answers_;
  std::vector<TaskId> nudges_;
};

/// Gives each of `blanks` one of `numbers`, in order.
void fill(const std::vector<std::int64_t*>& blanks, const std::vector<std::int64_t>& numbers) {
  for (std::size_t i = 0; i < blanks.size(); ++i) *blanks[i] = numbers.at(i);
}

}  // namespace

BatchWriter::BatchWriter(Connection& connection, std::string node)
    : node_(std::move(node)),
      numbers_(connection, "SELECT nextval(?::regclass) FROM generate_series(1, ?)"),
      commit_(connection, "SELECT * FROM commit_batch(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      dismiss_(connection, "SELECT dismiss(?)") {}

std::vector<std::int64_t> BatchWriter::take_numbers(std::string_view sequence, std::size_t count) {
  return count == 0 ? std::vector<std::int64_t>{} : numbers_.with(sequence, count).all<std::int64_t>();
}

/// They are taken after the tasks were read, and none is kept for later, so a task's runs stay in order of id
/// whichever nodes write them.
void BatchWriter::give_numbers(std::span<Decision* const> decisions) {
  std::vector<TaskKey*> keys;
  std::vector<RunId*> runs;
  for (Decision* decision : decisions) {
    if (decision->progress.key == 0) keys.push_back(&decision->progress.key);
    for (std::vector<Run>* list : {&decision->finished, &decision->progress.open}) {
      for (Run& run : *list) {
        if (run.id == 0) runs.push_back(&run.id);
      }
    }
  }
  fill(keys, take_numbers("task_keys", keys.size()));
  fill(runs, take_numbers("run_ids", runs.size()));
  first_new_run_ = runs.empty() ? INT64_MAX : *runs.front();
}

std::vector<bool> BatchWriter::commit(std::span<Decision* const> decisions, std::int64_t epoch) {
  give_numbers(decisions);
  std::vector<bool> won;
  write(decisions, epoch, won);
  for (std::size_t i = 0; i < decisions.size(); ++i) {
    if (won[i]) sql::note_written(decisions[i]->progress, sql::last_link(*decisions[i]));
  }
  return won;
}

void BatchWriter::write(std::span<Decision* const> decisions, std::int64_t epoch, std::vector<bool>& won) {
  const bool can_split = decisions.size() > 1;
  Arrays arrays(node_, first_new_run_);
  for (const Decision* decision : decisions) {
    if (arrays.output_bytes() <= kMostOutput) arrays.add(*decision);
  }
  std::set<TaskKey> lost{0};  // As NULL reads.
  if (!can_split || arrays.output_bytes() <= kMostOutput) {
    arrays.bind(commit_.with(node_, epoch));
    const std::vector<TaskKey> keys = commit_.all<TaskKey>();
    lost = {keys.begin(), keys.end()};
  }
  if (lost.contains(0) && can_split) {
    write(decisions.first(decisions.size() / 2), epoch, won);
    write(decisions.subspan(decisions.size() / 2), epoch, won);
    return;
  }
  for (const Decision* decision : decisions)
    won.push_back(!lost.contains(0) && !lost.contains(decision->progress.key));
}

void BatchWriter::dismiss(std::span<const Summons> summonses) {
  RowArray answers;
  for (const Summons& summons : summonses) answers.row().add(0, summons.id, summons.requested_at, 0);
  dismiss_.with(answers.text()).run();
}

}  // namespace tickd::postgres
