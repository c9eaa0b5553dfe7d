#pragma once

#include <span>
#include <vector>

#include "sql/sql_records.hpp"
#include "sql/state_reader.hpp"
#include "sqlite/connection.hpp"

namespace tickd::sqlite {

/// Writes decisions to the state file. Call it within a write transaction.
class BatchWriter {
 public:
  BatchWriter(Connection& connection, sql::StateReader& reader, Records& records);

  /// As `Store::commit`.
  std::vector<bool> write(std::span<Decision* const> decisions);

  void answer(const Summons& summons, RunId run);

 private:
  struct NewRun {
    TaskKey key = 0;
    const Run* run = nullptr;
    std::optional<sql::Link> link;
  };

  bool has_lost(const Decision& decision);
  bool write(Decision& decision);
  bool write_progress(Progress& progress, sql::Link last, bool with_footing);
  void write_run(TaskKey key, const Run& run, std::optional<sql::Link> link);
  void insert_new_runs();

  Connection& connection_;
  sql::StateReader& reader_;
  Records& records_;
  RunId last_id_ = 0;  // Before the decision in hand.
  std::vector<NewRun> new_runs_;

  Query insert_progress_;
  Query update_progress_;
  Query update_with_footing_;
  Query last_run_{connection_, "SELECT max(id) FROM run"};
  Query insert_run_;
  Query insert_group_;
  Query update_run_;
  Query put_open_;
  Query delete_open_{connection_, "DELETE FROM open_run WHERE task_key = ? AND run_id = ?"};
  Query put_output_{connection_,
                    "INSERT OR REPLACE INTO output (run_id, cut_at, cut_bytes, bytes) VALUES (?, ?, ?, ?)"};
  Query summons_exists_{connection_, "SELECT 1 FROM summons WHERE id = ?"};
  Query insert_summons_{
      connection_, "INSERT INTO summons (kind, task, task_id, scheduled_at, text) VALUES (?, ?, ?, ?, ?)"};
  Query delete_summons_{connection_, "DELETE FROM summons WHERE id = ?"};
  Query insert_answer_{connection_,
                       "INSERT OR IGNORE INTO answer (requested_at, request_id, run_id) VALUES (?, ?, ?)"};
  Query expire_answers_{connection_, "DELETE FROM answer WHERE requested_at < ?"};
};

}  // namespace tickd::sqlite
