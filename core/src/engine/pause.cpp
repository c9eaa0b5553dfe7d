#include "tickd/engine/pause.hpp"

namespace tickd {

std::string Pause::target() const {
  if (!task.empty()) return "task " + task;
  if (task_id) return "task " + std::to_string(*task_id);
  return tag.empty() ? "all tasks" : "tag " + tag;
}

Pauses::Pauses(std::vector<Pause> all) : all_(std::move(all)) {
  for (std::size_t at = 0; at < all_.size(); ++at) {
    all_[at].task.empty() ? others_.push_back(at) : void(by_name_.emplace(all_[at].task, at));
  }
}

void Pauses::find(const Task& task, std::vector<const Pause*>& into) const {
  into.clear();
  if (all_.empty()) return;
  for (auto [named, end] = by_name_.equal_range(task.name); named != end; ++named)
    into.push_back(&all_[named->second]);
  for (const std::size_t at : others_) {
    const Pause& pause = all_[at];
    if (pause.task_id ? pause.task_id == task.id : pause.tag.empty() || task.has_tag(pause.tag))
      into.push_back(&pause);
  }
}

}  // namespace tickd
