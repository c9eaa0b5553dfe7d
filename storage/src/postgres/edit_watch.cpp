#include "postgres/edit_watch.hpp"

#include "postgres/schema.hpp"
#include "tickd/text.hpp"

namespace tickd::postgres {
namespace {

using namespace std::chrono_literals;

/// The log keeps an entry for twice this.
constexpr Duration kLongestGap = 30s;

/// Past this many ids, it is quicker to read every row.
constexpr std::size_t kMostIds = 131072;

}  // namespace

EditWatch::EditWatch(Connection& connection, std::string node)
    : connection_(connection),
      node_(std::move(node)),
      outlook_(connection, R"(
          SELECT pg_current_snapshot()::text, now_ms(), (SELECT epoch FROM tickd_state_meta),
                 string_agg(oid::text || ':' || xmin::text, ' ' ORDER BY oid), count(*) FILTER (WHERE tgenabled = 'A')
          FROM pg_trigger WHERE tgrelid = 'tasks'::regclass AND starts_with(tgname, 'tickd_'))"),
      log_(connection, R"(
          SELECT kind, task_id FROM change LEFT JOIN unnest(ids) AS task_id ON true
          WHERE (xid >= pg_snapshot_xmax(?1::pg_snapshot) AND xid < pg_snapshot_xmax(pg_current_snapshot())
                 OR xid = ANY (ARRAY(SELECT pg_snapshot_xip(?1::pg_snapshot))))
            AND sender IS DISTINCT FROM ?2
          LIMIT ?3)") {}

EditWatch::Outlook EditWatch::begin_snapshot() {
  connection_.roll_back();
  try {
    // The lock comes before the snapshot, in which a table that was truncated since would look empty.
    connection_.execute(
        "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '100ms'; LOCK tasks IN ACCESS SHARE "
        "MODE");
  } catch (const TableUnavailable& error) {
    throw TasksUnavailable(error.is_locked
                               ? "another session has locked the tasks table, as TRUNCATE and ALTER TABLE do"
                               : error.what());
  }
  Outlook outlook;
  outlook_.with().next();
  outlook_.into(outlook.snapshot, outlook.at, outlook.epoch, outlook.triggers, outlook.sound_triggers);
  return outlook;
}

Edits EditWatch::look() {
  Edits edits;
  Outlook now = begin_snapshot();
  if (now.sound_triggers < kTaskTriggerCount && now.at >= next_repair_) {
    next_repair_ = now.at + 1s;
    connection_.roll_back();
    if (try_to_restore_triggers(connection_))
      edits.notices.push_back(connection_.name() + " had lost tickd's triggers; they are back");
    now = begin_snapshot();
  }
  if (!seen_ || now.triggers != seen_->triggers || std::chrono::abs(now.at - seen_->at) > kLongestGap) {
    edits.extent = Edits::Extent::unknown;
  } else if (now.snapshot != seen_->snapshot) {
    if (now.sound_triggers < kTaskTriggerCount) edits.extent = Edits::Extent::doubtful;
    read_log(*seen_, edits);
  }
  if (!node_.empty() && now.epoch != epoch()) edits.roster = read_roster();
  seen_ = std::move(now);
  return edits;
}

void EditWatch::read_log(const Outlook& before, Edits& edits) {
  std::size_t count = 0;
  for (log_.with(before.snapshot, node_, kMostIds); log_.next(); ++count) {
    const auto kind = log_.take<std::string_view>();
    if (kind == "edit") edits.ids.push_back(log_.take<TaskId>());
    if (kind == "nudge") edits.nudged.push_back(log_.take<TaskId>());
    if (kind == "orders") edits.has_orders = true;
    if (kind == "all") edits.extent = Edits::Extent::unknown;
  }
  log_.finish();
  if (count < kMostIds) return;
  edits.extent = Edits::Extent::unknown;
  edits.ids.clear();
}

Roster EditWatch::read_roster() {
  Roster roster;
  Query query(connection_, "SELECT name, draining, labels FROM node ORDER BY name");
  for (query.with(); query.next();) {
    Member& member = roster.members.emplace_back();
    query.into(member.name, member.is_draining);
    for (const std::string_view label : split_list(query.take<std::string_view>()))
      member.labels.emplace_back(label);
  }
  return roster;
}

}  // namespace tickd::postgres
