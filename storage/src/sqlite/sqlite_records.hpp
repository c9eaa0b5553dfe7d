#pragma once

#include <map>

#include "sqlite/summons_table.hpp"
#include "tickd/storage/records.hpp"

namespace tickd::sqlite {

class SqliteRecords final : public Records {
 public:
  explicit SqliteRecords(Connection& connection) : connection_(connection) {}

  std::vector<RunRecord> runs(const RunFilter& filter) override;
  std::optional<RunRecord> find_run(RunId id) override;
  Output output_of(RunId id) override;
  std::optional<RunId> answer_to(const Summons& request) override { return summonses_.answer_to(request); }
  Tally tally() override;
  std::vector<TaskId> invalid_tasks(std::size_t limit) override;
  std::vector<TaskId> running_tasks() override;
  std::vector<Service> services() override;
  std::vector<NodeRecord> nodes() override;
  std::optional<Host> last_host() override;
  void note_refusal(std::string_view node, std::string_view why, Instant now) override;
  void begin_service(const Host& host, Instant now) override;
  void note_service(Instant now, bool stopped) override;

 private:
  Query& select(std::string_view rest);
  std::vector<RunRecord> runs_of(TaskKey key, RunId after, std::size_t limit);

  Connection& connection_;
  SummonsTable summonses_{connection_};
  Query finished_{connection_,
                  "SELECT previous, ordinal FROM run WHERE id = ? AND task_key = ? AND ordinal IS NOT NULL"};
  Query latest_{connection_, "SELECT last_finished_run, finished_runs + 1 FROM progress WHERE key = ?"};
  std::map<std::string_view, Query> queries_;
};

}  // namespace tickd::sqlite
