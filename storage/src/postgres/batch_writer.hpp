#pragma once

#include <span>
#include <vector>

#include "postgres/connection.hpp"

namespace tickd::postgres {

/// Writes decisions through the routines of migrations/postgres/routines/3_batches.sql.
class BatchWriter {
 public:
  BatchWriter(Connection& connection, std::string node);

  /// As `Store::commit`, though a batch that is very large, or has a conflict, takes several transactions.
  std::vector<bool> commit(std::span<Decision* const> decisions, std::int64_t epoch);

  void dismiss(std::span<const Summons> summonses);

 private:
  void give_numbers(std::span<Decision* const> decisions);
  std::vector<std::int64_t> take_numbers(std::string_view sequence, std::size_t count);
  void write(std::span<Decision* const> decisions, std::int64_t epoch, std::vector<bool>& won);

  std::string node_;
  Query numbers_;
  Query commit_;
  Query dismiss_;
  RunId first_new_run_ = 0;
};

}  // namespace tickd::postgres
