#include "sql/order_tables.hpp"

#include <fmt/format.h>

#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd::sql {
namespace {

std::optional<Instant> take_time(Query& query) {
  const auto text = query.take<std::string_view>();
  try {
    return text.empty() ? std::nullopt : std::optional(parse_time(text).instant);
  } catch (const InvalidValue&) {
    return std::nullopt;  // The triggers refuse what is plainly no time.
  }
}

}  // namespace

std::vector<Pause> read_pauses(Connection& connection) {
  std::vector<Pause> pauses;
  if (!connection.has_table("tickd_pauses")) return pauses;
  Query query(connection,
              "SELECT id, task, task_id, trim(tag), reason, paused_at, until, resumed_at FROM tickd_pauses "
              "ORDER BY id");
  for (query.with(); query.next();) {
    Pause& pause = pauses.emplace_back();
    query.into(pause.id, pause.task, pause.task_id, pause.tag, pause.reason);
    pause.from = take_time(query).value_or(Instant{});
    pause.until = take_time(query);
    if (const std::optional<Instant> resumed_at = take_time(query)) {
      pause.resumed = true;
      pause.until = std::min(*resumed_at, pause.until.value_or(*resumed_at));
    }
  }
  return pauses;
}

std::vector<Summons> read_requests(Connection& connection, std::string_view condition, std::int64_t value,
                                   std::size_t limit) {
  std::vector<Summons> requests;
  if (!connection.has_table("tickd_requests")) return requests;
  Query query(connection, fmt::format("SELECT id, task, task_id, action, requested_at, scheduled_at FROM "
                                      "tickd_requests WHERE {} ORDER BY id LIMIT ?2",
                                      condition));
  for (query.with(value, limit); query.next();) {
    Summons& request = requests.emplace_back();
    query.into(request.id, request.task, request.task_id);
    request.kind = equal_ignoring_case(trim(query.take<std::string_view>()), "kill") ? Summons::Kind::kill
                                                                                     : Summons::Kind::run;
    request.requested_at = take_time(query).value_or(Instant{});
    request.scheduled_at = take_time(query).value_or(*request.requested_at);
  }
  return requests;
}

}  // namespace tickd::sql
