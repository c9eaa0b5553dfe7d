#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/policy.hpp"

namespace tickd::sqlite {

/// Reads and writes `summons`, and `answer`, which says what became of the task file's requests.
class SummonsTable {
 public:
  explicit SummonsTable(Connection& connection);

  std::vector<Summons> pending(std::size_t limit);
  bool is_answered(const Summons& summons);
  std::optional<RunId> answer_to(const Summons& request);

  void add(const Summons& summons);
  void answer(const Summons& summons, RunId run);

 private:
  Query pending_;
  Query exists_;
  Query insert_;
  Query delete_;
  Query answer_to_;
  Query insert_answer_;
  Query expire_answers_;
};

}  // namespace tickd::sqlite
