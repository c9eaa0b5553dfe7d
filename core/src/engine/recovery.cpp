#include "engine/recovery.hpp"

namespace tickd {

void Recovery::step() {
  if (!is_due_) return;
  std::unordered_set<RunId> open;
  for (const TaskKey key : workspace_.store.tasks_running_on(workspace_.options.node)) {
    if (const std::optional<Progress> progress = workspace_.store.progress_by_key(key))
      recover_runs_of(*progress, open);
  }
  workspace_.jobs.keep_only(open);
  workspace_.unstarted.clear();
  for (; !departed_.empty(); departed_.pop_back()) {
    for (const TaskKey key : workspace_.store.tasks_running_on(departed_.back()))
      workspace_.agenda.add_urgent({.ref = {.key = key}});
  }
  workspace_.relay.expect();
  is_due_ = false;
}

void Recovery::recover_runs_of(const Progress& progress, std::unordered_set<RunId>& open) {
  const TaskRef ref{.id = progress.footing.task_id.value_or(0), .key = progress.key};
  const TaskRow* row = progress.footing.task_id ? workspace_.store.row(ref.id) : nullptr;
  const auto task = row == nullptr
                        ? nullptr
                        : std::make_shared<Task>(read_task(*row, workspace_.options.host, workspace_.store));
  for (const Run& run : progress.open) {
    if (!run.holding || run.holding->owner != workspace_.options.node) continue;
    open.insert(run.id);
    if (workspace_.jobs.has(run.id)) continue;
    const Job job = workspace_.job_for(run, ref.key, task);
    workspace_.unstarted.contains(run.id) ? workspace_.jobs.take_back(ref, job)
                                          : workspace_.jobs.adopt(ref, job, run, workspace_.time.now());
  }
  workspace_.agenda.add_urgent({.ref = ref});
}

}  // namespace tickd
