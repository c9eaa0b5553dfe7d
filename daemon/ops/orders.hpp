#pragma once

#include "ops/selection.hpp"

// What people tell the daemon: pauses and requests. All throw Error.
namespace tickd {

/// A pause of a tag, or of all, also holds tasks that are added later. It takes the place of one with the
/// same target.
std::vector<Pause> pause_tasks(Catalog& catalog, const Selection& selection, std::optional<Instant> until,
                               const std::string& reason);

/// Returns the pauses that it ended. `all` ends every one.
std::vector<Pause> resume_tasks(Catalog& catalog, const Selection& selection);

std::vector<Pause> end_pause(Catalog& catalog, std::int64_t id);

/// With no `slot`, a chain step whose last slot did not succeed takes that one up, and any other task runs
/// for now. Returns once the daemon has made the run.
RunRecord run_now(Catalog& catalog, const TaskView& view, std::optional<Instant> slot);

/// Returns the runs that are being ended, once the daemon has the request.
std::vector<RunId> kill_now(Catalog& catalog, const TaskView& view);

/// Waits for a run to end, passing on its output as it comes.
RunRecord follow_run(Catalog& catalog, RunId id, const std::function<void(std::string_view)>& on_output);

/// The attempt that follows a failed one.
std::optional<RunRecord> retry_of(Catalog& catalog, const RunRecord& failed);

}  // namespace tickd
