#include "sqlite/summons_table.hpp"

namespace tickd::sqlite {
namespace {

/// Far longer than a request lives, so that setting the clock back does not revive one.
constexpr Duration kAnswerLifetime = std::chrono::days{30};

}  // namespace

SummonsTable::SummonsTable(Connection& connection)
    : pending_(connection,
               "SELECT id, kind, task, task_id, scheduled_at, text FROM summons ORDER BY id LIMIT ?"),
      exists_(connection, "SELECT 1 FROM summons WHERE id = ?"),
      insert_(connection,
              "INSERT INTO summons (kind, task, task_id, scheduled_at, text) VALUES (?, ?, ?, ?, ?)"),
      delete_(connection, "DELETE FROM summons WHERE id = ?"),
      answer_to_(connection, "SELECT run_id FROM answer WHERE requested_at = ? AND request_id = ?"),
      insert_answer_(connection,
                     "INSERT OR IGNORE INTO answer (requested_at, request_id, run_id) VALUES (?, ?, ?)"),
      expire_answers_(connection, "DELETE FROM answer WHERE requested_at < ?") {}

std::vector<Summons> SummonsTable::pending(std::size_t limit) {
  std::vector<Summons> all;
  for (pending_.with(limit); pending_.next();) {
    Summons& summons = all.emplace_back();
    pending_.into(summons.id, summons.kind, summons.task, summons.task_id, summons.scheduled_at,
                  summons.text);
  }
  return all;
}

bool SummonsTable::is_answered(const Summons& summons) {
  return summons.requested_at ? answer_to(summons).has_value() : !exists_.with(summons.id).first<bool>();
}

std::optional<RunId> SummonsTable::answer_to(const Summons& request) {
  return answer_to_.with(request.requested_at, request.id).first<RunId>();
}

void SummonsTable::add(const Summons& summons) {
  insert_
      .with(summons.kind, TextOrNull{summons.task}, summons.task_id, summons.scheduled_at,
            TextOrNull{summons.text})
      .run();
}

void SummonsTable::answer(const Summons& summons, RunId run) {
  if (!summons.requested_at) {
    delete_.with(summons.id).run();
    return;
  }
  expire_answers_.with(*summons.requested_at - kAnswerLifetime).run();
  insert_answer_.with(summons.requested_at, summons.id, run).run();
}

}  // namespace tickd::sqlite
