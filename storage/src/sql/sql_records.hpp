#pragma once

#include <map>

#include "sql/query.hpp"
#include "tickd/storage/records.hpp"

namespace tickd::sql {

class SqlRecords final : public Records {
 public:
  explicit SqlRecords(Connection& connection) : connection_(connection) {}

  std::vector<RunRecord> runs(const RunFilter& filter) override;
  std::optional<RunRecord> find_run(RunId id) override;
  Output output_of(RunId id) override;
  std::optional<RunId> answer_to(const Summons& request) override {
    return answer_to_.with(request.requested_at, request.id).first<RunId>();
  }
  Tally tally() override;
  std::vector<TaskId> invalid_tasks(std::size_t limit) override;
  std::vector<TaskId> running_tasks() override;
  std::vector<Service> services() override;
  std::vector<NodeRecord> nodes() override;
  std::optional<Host> last_host() override;
  void note_refusal(std::string_view node, std::string_view why, Instant now) override;
  void begin_service(std::string_view node, const Host& host, Instant now) override;
  void note_service(std::string_view node, Instant now, bool stopped) override;

 private:
  Query& select(std::string_view rest);
  void add_service(Instant now);
  std::vector<RunRecord> runs_of(TaskKey key, RunId after, std::size_t limit);

  Connection& connection_;
  Query answer_to_{connection_, "SELECT run_id FROM answer WHERE requested_at = ? AND request_id = ?"};
  Query finished_{connection_,
                  "SELECT previous, ordinal FROM run WHERE id = ? AND task_key = ? AND ordinal IS NOT NULL"};
  Query latest_{connection_, "SELECT last_finished_run, finished_runs + 1 FROM progress WHERE key = ?"};
  std::map<std::string_view, Query> queries_;
};

}  // namespace tickd::sql
