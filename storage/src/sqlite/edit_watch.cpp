#include "sqlite/edit_watch.hpp"

#include <algorithm>
#include <utility>

#include "sqlite/schema.hpp"

namespace tickd::sqlite {
namespace {

using namespace std::chrono_literals;

/// An editor may rebuild the table over several commits. Until it pauses, the rows are half copied, and a
/// write of ours would fail its next statement with "database is locked".
constexpr Duration kQuietAfterRebuild = 250ms;
constexpr Duration kLongestRebuild = 5s;

/// A huge transaction is read over several looks, so that timers fire in between.
constexpr std::size_t kMostIdsInLook = 8192;

}  // namespace

std::int64_t EditWatch::begin_snapshot() {
  connection_.roll_back();
  begin_.with().run();
  return data_version_.with().first<std::int64_t>().value_or(0);
}

void EditWatch::look(Instant now, Edits& edits) {
  const std::int64_t version = begin_snapshot();
  const bool committed = version != seen_data_;
  if (!committed && !upheaval_) return;
  if (upheaval_ || schema_version_.with().first<std::int64_t>() != sound_schema_) {
    rows_unread_ |= committed;
    seen_data_ = version;
    inspect_schema(now, committed, edits);
  } else {
    if (read_log(edits)) seen_data_ = version;
  }
}

void EditWatch::inspect_schema(Instant now, bool committed, Edits& edits) {
  if (!upheaval_) upheaval_ = {.began = now, .last_commit = now};
  try {
    check_task_file(connection_);
  } catch (const StoreDamaged&) {
    throw;
  } catch (const StoreError& error) {
    wait_for_rebuild(now, committed);
    throw TasksUnavailable(error.what());
  }
  bool intact = triggers_are_intact(connection_);
  if (!intact) {
    if (sound_schema_) wait_for_rebuild(now, committed);
    intact = try_to_restore_triggers();
    if (intact) edits.notices.push_back(connection_.path() + " had lost tickd's triggers; they are back");
    const std::int64_t version = begin_snapshot();
    rows_unread_ |= std::exchange(seen_data_, version) != version;
  }
  if (intact) {
    skip_to_end_of_log();
    sound_schema_ = schema_version_.with().first<std::int64_t>();
    upheaval_.reset();
  }
  if (std::exchange(rows_unread_, false)) edits.extent = Edits::Extent::unknown;
}

void EditWatch::wait_for_rebuild(Instant now, bool committed) {
  Upheaval& upheaval = upheaval_.value();
  if (committed) upheaval.last_commit = now;
  if (std::chrono::abs(now - upheaval.last_commit) < kQuietAfterRebuild &&
      std::chrono::abs(now - upheaval.began) < kLongestRebuild) {
    throw TasksUnavailable("the tasks table is being rebuilt", true);
  }
}

/// False if someone else is writing. Until it works, every commit means reading all rows.
bool EditWatch::try_to_restore_triggers() {
  try {
    WriteTransaction transaction(connection_);
    install_triggers(connection_);
    transaction.commit();
    return true;
  } catch (const StoreError&) {
    return false;
  }
}

std::vector<TaskId> EditWatch::edited_after(std::int64_t position, std::size_t limit) {
  if (upheaval_) return {};  // There may be no log.
  return Query(connection_,
               "SELECT task_id FROM tickd_changes WHERE seq > ? AND task_id NOT NULL ORDER BY seq LIMIT ?")
      .with(position, limit)
      .all<TaskId>();
}

void EditWatch::skip_to_end_of_log() {
  last_entry_ = {};
  Query last(connection_, "SELECT seq, task_id FROM tickd_changes ORDER BY seq DESC LIMIT 1");
  if (last.with().next()) last.into(last_entry_.seq, last_entry_.task_id);
}

/// False if there is more to read.
bool EditWatch::read_log(Edits& edits) {
  // The entry that was read last must still be there, or the log has been trimmed or emptied past it.
  bool continuous = last_entry_.seq == 0;
  bool has_orders = false;
  LogEntry entry;
  std::vector<TaskId> ids;
  for (log_.with(last_entry_.seq); ids.size() < kMostIdsInLook && log_.next();) {
    const std::int64_t previous = entry.seq;
    log_.into(entry.seq, entry.task_id);
    if (previous == 0) continuous = last_entry_.seq == 0 ? entry.seq == 1 : entry == last_entry_;
    if (entry.seq <= last_entry_.seq) continue;
    if (!entry.task_id) edits.has_orders = has_orders = true;
    if (entry.task_id && (ids.empty() || ids.back() != entry.task_id)) ids.push_back(*entry.task_id);
  }
  last_entry_ = entry;
  if (!continuous) {
    skip_to_end_of_log();
    edits.extent = Edits::Extent::unknown;
  } else if (ids.empty() && !has_orders) {
    edits.extent = std::max(edits.extent, Edits::Extent::doubtful);
  } else {
    edits.ids.insert(edits.ids.end(), ids.begin(), ids.end());
  }
  return ids.size() < kMostIdsInLook || log_.with(last_entry_.seq + 1).first<std::int64_t>() == std::nullopt;
}

}  // namespace tickd::sqlite
