#include "engine/pause_watch.hpp"

#include <fmt/core.h>

namespace tickd {
namespace {

std::map<std::int64_t, const Pause*> active_by_id(const std::vector<Pause>& pauses, Instant now) {
  std::map<std::int64_t, const Pause*> active;
  for (const Pause& pause : pauses) {
    if (pause.is_active(now)) active[pause.id] = &pause;
  }
  return active;
}

}  // namespace

void PauseWatch::update(std::vector<Pause> pauses, Instant now) {
  if (pauses == pauses_.all()) return;
  const auto before = active_by_id(pauses_.all(), now);
  const auto after = active_by_id(pauses, now);
  for (const auto& [id, pause] : before) {
    if (!after.contains(id)) observer_.notice(Level::info, "resumed " + pause->target());
  }
  for (const auto& [id, pause] : after) {
    if (before.contains(id)) continue;
    observer_.notice(Level::info, fmt::format("paused {}{}{}", pause->target(),
                                              pause->until ? " until " + format_time(*pause->until) : "",
                                              pause->reason.empty() ? "" : ": " + pause->reason));
  }
  pauses_ = Pauses(std::move(pauses));
  for (const TaskId id : held_) agenda_.add_edit(id, Errand::Cause::quiet);
  held_.clear();
}

}  // namespace tickd
