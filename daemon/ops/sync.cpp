#include "ops/sync.hpp"

#include <unordered_set>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "files/crontab_names.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

/// What a crontab line says. Other columns are set when its row is made, and are then the user's to change.
constexpr std::array kCrontabColumns{Column::description, Column::cron,    Column::timezone,
                                     Column::jitter,      Column::command, Column::input,
                                     Column::env,         Column::run_as,  Column::mailto};

/// New rows are added this many at a time.
constexpr std::ptrdiff_t kGroup = 64;

bool is_enabled(std::string_view text) { return trim(text).empty() || parse_boolean(text); }

bool means_the_same(Column column, std::string_view a, std::string_view b) {
  using Json = nlohmann::json;
  if (a == b) return true;
  try {
    switch (info(column).kind) {
      case ValueKind::boolean: return is_enabled(a) == is_enabled(b);
      case ValueKind::json_array:
      case ValueKind::json_object: return !a.empty() && !b.empty() && Json::parse(a) == Json::parse(b);
      default: return false;
    }
  } catch (const std::exception&) {
    return false;
  }
}

std::vector<RowChange::Difference> differences(const TaskRow& from, const TaskRow& to) {
  std::vector<RowChange::Difference> found;
  found.reserve(static_cast<std::size_t>(
      std::ranges::count_if(kAllColumns, [&](Column column) { return from[column] != to[column]; })));
  for (const Column column : kAllColumns) {
    if (column != Column::source && !means_the_same(column, from[column], to[column])) {
      found.push_back({.column = column, .from = std::string(from[column]), .to = std::string(to[column])});
    }
  }
  return found;
}

class Syncer {
 public:
  Syncer(Database& store, const Host& host, const SyncOptions& options, Remarks& remarks)
      : store_(store), editor_(store.editor()), host_(host), options_(options), remarks_(remarks) {}

  SyncResult run(std::vector<TaskSet>& sets) {
    for (const TaskSet& set : sets) steps_ += 3 * set.entries.size();
    name_crontab_entries(sets, store_, options_, remarks_);
    std::vector<std::vector<TaskId>> owned;
    std::ranges::transform(sets, std::back_inserter(owned),
                           [&](const TaskSet& set) { return editor_.rows_from(set.source); });
    for (const TaskSet& set : sets) write(set);
    for (std::size_t i = 0; i < sets.size(); ++i) prune(sets[i], owned[i]);
    // Only now, since a row may name one that comes later.
    for (const Written& written : written_) {
      TaskRow row = written.was_added ? written.entry->row() : *store_.row(written.id);
      row.id = written.id;
      review_task(read_task(row, host_, store_), written.entry->row(), written.entry->place, now_, remarks_);
      count_step();
    }
    return std::move(result_);
  }

 private:
  struct Written {
    TaskId id = 0;
    const TaskSet::Entry* entry = nullptr;
    bool was_added = false;
  };

  void count_step() {
    if (options_.on_progress) options_.on_progress(++steps_done_, steps_);
  }

  void write(const TaskSet& set) {
    std::vector<const TaskSet::Entry*> newcomers;
    for (const TaskSet::Entry& entry : set.entries) {
      attempt(entry, [&] {
        if (!update_if_there(entry, set)) newcomers.push_back(&entry);
      });
      count_step();
    }
    // Those that bring their own id go first, before it can be handed out.
    const auto named =
        std::ranges::stable_partition(newcomers, [](const TaskSet::Entry* entry) { return entry->id != 0; });
    for (auto group = newcomers.begin(); group != newcomers.end();) {
      const auto end = group + (group < named.begin() ? 1 : std::min(kGroup, newcomers.end() - group));
      add({std::exchange(group, end), end}, set.source);
    }
  }

  void attempt(const TaskSet::Entry& entry, const std::function<void()>& write) {
    try {
      write();
    } catch (const InvalidValue& error) {
      // The table's own refusal is curt; the parser's names the value.
      const std::string cause = parse_task(entry.row(), host_.default_zone).error;
      remarks_.push_back({.place = entry.place, .text = cause.empty() ? error.what() : cause});
    }
  }

  void add(std::span<const TaskSet::Entry* const> entries, std::string_view source) {
    try {
      insert(entries, source);
    } catch (const InvalidValue&) {
      for (const TaskSet::Entry* const& entry : entries)
        attempt(*entry, [&] { insert({&entry, 1}, source); });
    }
  }

  void insert(std::span<const TaskSet::Entry* const> entries, std::string_view source) {
    std::vector<TaskRow> rows;
    rows.reserve(entries.size());
    for (const TaskSet::Entry* entry : entries) rows.emplace_back(entry->row())[Column::source] = source;
    const std::vector<TaskId> ids =
        rows.size() == 1 ? std::vector{editor_.insert(rows.front())} : editor_.insert_all(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      written_.push_back({.id = ids[i], .entry = entries[i], .was_added = true});
      result_.changes.push_back({.task = label_of(rows[i]), .differences = differences({}, rows[i])});
      count_step();
    }
  }

  bool update_if_there(const TaskSet::Entry& entry, const TaskSet& set) {
    const std::string_view name = entry[Column::name];
    const std::optional<TaskId> id = name.empty() ? std::optional(entry.id) : store_.row_named(name);
    const TaskRow* existing = id ? store_.row(*id) : nullptr;
    if (existing == nullptr) return false;
    if (!kept_.insert(*id).second) throw InvalidValue("an earlier entry is for the same task");
    TaskRow wanted = entry.row();
    wanted[Column::source] = set.source;
    set.is_crontab ? update_from_crontab(*existing, wanted) : update(*existing, wanted, false);
    written_.push_back({.id = *id, .entry = &entry});
    count_step();
    return true;
  }

  void update_from_crontab(const TaskRow& existing, const TaskRow& line) {
    Assignments assignments;
    for (const Column column : kCrontabColumns) {
      // Forgetting --run-as must not hand a job the daemon's account.
      if (column != Column::run_as || !line[column].empty()) assignments.emplace_back(column, line[column]);
    }
    OwnedRow merged = existing.copy();
    assign(merged, assignments);
    merged[Column::source] = line[Column::source];
    update(existing, merged.view(), true);
  }

  void update(const TaskRow& existing, TaskRow wanted, bool is_ours) {
    wanted.id = existing.id;
    RowChange change{.kind = RowChange::Kind::updated,
                     .task = label_of(existing),
                     .differences = differences(existing, wanted)};
    const std::string_view owner = existing[Column::source];
    const bool claims =
        is_ours || options_.take_over || !change.differences.empty() || (options_.prune && owner.empty());
    if (owner != wanted[Column::source] && claims) {
      if (!is_ours && !(owner.empty() && change.differences.empty())) check_may_claim(existing, wanted);
      change.differences.push_back({Column::source, std::string(owner), std::string(wanted[Column::source])});
    }
    if (change.differences.empty()) {
      ++result_.unchanged;
      return;
    }
    editor_.update(wanted);
    result_.changes.push_back(std::move(change));
  }

  void check_may_claim(const TaskRow& existing, const TaskRow& wanted) const {
    if (wanted[Column::name].empty() && (!options_.take_over || !existing[Column::name].empty())) {
      throw InvalidValue(fmt::format("id {} is another task's; give this one a name", existing.id));
    }
    if (!existing[Column::source].empty() && !options_.take_over) {
      throw InvalidValue(fmt::format(
          "this task is managed by {}; use --take-over to claim it, or --source to stand for that file",
          existing[Column::source]));
    }
  }

  void prune(const TaskSet& set, const std::vector<TaskId>& owned) {
    if (options_.prune && set.is_blank && !owned.empty() && !options_.allow_empty) {
      remarks_.push_back(
          {.place = set.source,
           .text = fmt::format("is empty, which would remove all {} of its tasks; if you mean that, {}",
                               owned.size(), set.is_crontab ? "put a comment in it" : "add --allow-empty")});
      return;
    }
    for (const TaskId id : owned) {
      if (kept_.contains(id)) continue;
      if (!options_.prune) {
        ++result_.left_over;
        continue;
      }
      const std::string label = label_of(*store_.row(id));
      editor_.remove(id);
      result_.changes.push_back({.kind = RowChange::Kind::removed, .task = label});
      for (const Follower& follower : store_.followers_of(label)) {
        if (std::ranges::binary_search(owned, follower.id)) continue;
        remarks_.push_back({Remark::Kind::warning, set.source,
                            fmt::format("removing {} makes its follower {} invalid", label, follower.name)});
      }
    }
  }

  Database& store_;
  TaskEditor& editor_;
  const Host& host_;
  const SyncOptions& options_;
  Remarks& remarks_;
  Instant now_ = current_instant();
  SyncResult result_;
  std::unordered_set<TaskId> kept_;
  std::vector<Written> written_;
  std::size_t steps_ = 0;
  std::size_t steps_done_ = 0;
};

}  // namespace

std::string SyncResult::summary() const {
  using enum RowChange::Kind;
  return fmt::format("{} added, {} updated, {} removed, {} unchanged", count(added), count(updated),
                     count(removed), unchanged);
}

SyncResult sync_tasks(Database& store, const Host& host, std::vector<TaskSet>& sets,
                      const SyncOptions& options, Remarks& remarks) {
  SyncResult result;
  store.editor().transact([&] {
    result = Syncer(store, host, options, remarks).run(sets);
    return !options.dry_run && count_errors(remarks) == 0;
  });
  return result;
}

}  // namespace tickd
