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
  std::vector<Service> services() override;
  std::vector<NodeRecord> nodes() override;
  std::optional<Host> last_host() override;
  void note_refusal(std::string_view node, std::string_view why, Instant now) override;
  void begin_service(const Host& host, Instant now) override;
  void note_service(Instant now, bool stopped) override;

 private:
  Query& select_where(std::string_view condition);

  Connection& connection_;
  SummonsTable summonses_{connection_};
  std::map<std::string_view, Query> queries_;
};

}  // namespace tickd::sqlite
