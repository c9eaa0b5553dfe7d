#include "ops/editing.hpp"

#include <fmt/core.h>

#include "ops/words.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

/// The table reads a time with no offset as UTC, and a person means the local one.
void resolve_times(OwnedRow& row, const Assignments& assignments, LocalTime time) {
  Column at = Column::timezone;
  try {
    if (const std::string_view zone = trim(row[at]); !zone.empty()) time.zone = Zone::named(zone);
    for (const auto& [column, value] : assignments) {
      at = column;
      if (info(column).kind == ValueKind::time && !trim(value).empty())
        row[column] = format_time(time.parse(value));
    }
  } catch (const InvalidValue& error) {
    throw InvalidValue(fmt::format("{}: {}", info(at).name, error.what()));
  }
}

/// A name that is nearly a task's is a slip. Any other may be a task that is yet to be added.
void check_alert_task(Catalog& catalog, const Assignments& assignments) {
  for (const auto& [column, value] : assignments) {
    if (column != Column::on_failure || trim(value).empty() || catalog.store().row_named(trim(value)))
      continue;
    if (const std::string hint = suggestion_for(catalog.store(), trim(value)); !hint.empty()) {
      throw InvalidValue(fmt::format("on_failure: there is no task called {}{}", quote(value), hint));
    }
  }
}

void warn_if_managed(const TaskRow& row, Remarks& remarks) {
  if (row[Column::source].empty()) return;
  remarks.push_back(
      {Remark::Kind::warning, label_of(row),
       fmt::format("it is managed by {}, which may undo this when it is next read", row[Column::source])});
}

/// It reads every row, so it is only for the likely ones.
void warn_if_alerted(Catalog& catalog, const std::string& name, Remarks& remarks) {
  if (name != catalog.host().on_failure &&
      std::ranges::count(catalog.store().editor().values_of(Column::on_failure), name) == 0)
    return;
  remarks.push_back(
      {Remark::Kind::warning, name, "it is some tasks' on_failure, so their alerts will reach nobody"});
}

void warn_of_followers(Catalog& catalog, const std::string& name, Remarks& remarks) {
  for (const Follower& follower : catalog.store().followers_of(name)) {
    remarks.push_back({Remark::Kind::warning,
                       follower.name.empty() ? std::to_string(follower.id) : follower.name,
                       fmt::format("it follows {}, and is invalid without it", name)});
  }
}

}  // namespace

Edited edit_task(Catalog& catalog, const std::optional<std::string>& task, Assignments assignments,
                 const EditOptions& options) {
  Edited edited;
  const auto work = [&] {
    const OwnedRow before =
        task ? catalog.store().row(find_task(catalog.store(), *task))->copy() : OwnedRow{};
    if (options.check_first) options.check_first(before.view());
    OwnedRow row = before;
    assign(row, assignments);
    resolve_times(row, assignments, {.zone = options.zone, .now = catalog.now()});
    if (std::string& enabled = row[Column::enabled];
        !trim(enabled).empty() && parse_task(row.view(), options.zone).error.empty())
      enabled = parse_boolean(enabled) ? "1" : "0";
    check_alert_task(catalog, assignments);
    const Host host = catalog.host_for_edits();
    const Task saved = options.dry_run ? check_task(catalog.store(), host, row.view())
                                       : save_task(catalog.store(), host, row);
    edited = {.view = catalog.view_of(row), .changed = row.values != before.values};
    review_task(saved, row.view(), saved.label(), catalog.now(), edited.remarks);
    if (edited.changed && row[Column::source] == before[Column::source])
      warn_if_managed(row.view(), edited.remarks);
    if (!before[Column::name].empty() && before[Column::name] != saved.name)
      warn_of_followers(catalog, before[Column::name], edited.remarks);
    return edited.changed;
  };
  options.dry_run ? void(work()) : catalog.edit(work);
  return edited;
}

Affected remove_tasks(Catalog& catalog, const Selection& selection,
                      const std::function<void(const TaskRow&)>& check_first) {
  Affected removed;
  catalog.edit([&] {
    for (const TaskId id : select_tasks(catalog, selection)) {
      const TaskRow& row = *catalog.store().row(id);
      if (check_first) check_first(row);
      warn_if_managed(row, removed.remarks);
      removed.tasks.push_back(label_of(row));
      if (equal_ignoring_case(trim(row[Column::cron]), "@manual"))
        warn_if_alerted(catalog, removed.tasks.back(), removed.remarks);
      catalog.store().editor().remove(id);
    }
    for (const std::string& name : removed.tasks) warn_of_followers(catalog, name, removed.remarks);
    return true;
  });
  return removed;
}

Affected set_enabled(Catalog& catalog, const Selection& selection, bool enabled) {
  Affected changed;
  catalog.edit([&] {
    for (const TaskId id : select_tasks(catalog, selection)) {
      TaskRow row = *catalog.store().row(id);
      if (parse_task(row, Zone{}).enabled == enabled) continue;
      row[Column::enabled] = enabled ? "1" : "0";
      catalog.store().editor().update(row);
      changed.tasks.push_back(label_of(row));
      const TaskView view = catalog.view(id);
      if (view.state == State::invalid)
        changed.remarks.push_back(
            {Remark::Kind::warning, view.task.label(), "it is invalid: " + view.task.error});
    }
    return true;
  });
  return changed;
}

Affected prune_one_shots(Catalog& catalog, Duration age, bool dry_run) {
  const auto is_spent = [&](const TaskView& view) {
    if (view.state != State::finished || view.task.schedule.as<Schedule::Once>() == nullptr ||
        !view.row[Column::source].empty())
      return false;
    const std::optional<RunRecord> last = age > Duration{} ? catalog.last_run(view) : std::nullopt;
    const Instant ended =
        last ? last->run.finished_at.value() : std::min(view.progress.cursor, catalog.now());
    return catalog.now() - ended >= age && catalog.store().followers_of(view.task.name).empty();
  };
  // Found without the write lock, which a large table would hold for seconds, and so checked again under it.
  std::vector<TaskId> spent;
  catalog.for_each([&](const TaskView& view) {
    if (is_spent(view)) spent.push_back(view.task.id);
  });
  Affected pruned;
  catalog.edit([&] {
    for (const TaskId id : spent) {
      if (catalog.store().row(id) == nullptr) continue;
      const TaskView view = catalog.view(id);
      if (!is_spent(view)) continue;
      pruned.tasks.push_back(view.task.label());
      catalog.store().editor().remove(id);
    }
    return !dry_run;
  });
  return pruned;
}

}  // namespace tickd
