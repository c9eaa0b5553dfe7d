#include "engine/admission.hpp"

#include <algorithm>
#include <utility>

namespace tickd {

std::size_t Admission::free_places(bool recurring) const {
  const auto room = [](std::size_t limit, std::size_t used) { return limit - std::min(limit, used); };
  const std::size_t free = room(max_running_, recurring_.running + one_shots_.running);
  if (recurring) return free;
  const std::size_t reserved =
      std::max<std::size_t>(max_running_ / 16, recurring_expected_ && max_running_ > 1 ? 1 : 0);
  return std::min(free, room(max_running_ - reserved, one_shots_.running));
}

Capacity Admission::offer(TaskKey key, const Demand& demand, bool called) const {
  Capacity capacity{.places = free_places(demand.recurring)};
  if (called) {
    if (can_call()) capacity.places = std::min<std::size_t>(capacity.places, 1);
  } else if (can_call()) {
    capacity.places = 0;
  }
  if (const auto found = mutexes_.find(demand.mutex); found != mutexes_.end()) {
    const Mutex& mutex = found->second;
    const bool is_first = called || mutex.line.empty() || mutex.line.begin()->second == key;
    capacity.mutex_free = mutex.holders == 0 && !mutex.held_elsewhere && is_first;
  }
  return capacity;
}

template <class Change>
void Admission::change_mutex(const std::string& name, Change change) {
  if (name.empty()) return;
  const auto entry = mutexes_.try_emplace(name).first;
  Mutex& mutex = entry->second;
  const auto line_of_first = [&]() -> std::set<Ticket>& {
    return lane(waiters_.at(mutex.line.begin()->second).demand.recurring).line;
  };
  if (!mutex.line.empty()) line_of_first().erase(*mutex.line.begin());
  change(mutex);
  if (mutex.holders > 0 || mutex.held_elsewhere) return;
  if (mutex.line.empty()) {
    mutexes_.erase(entry);
  } else {
    line_of_first().insert(*mutex.line.begin());
  }
}

void Admission::take(const Demand& demand) {
  ++lane(demand.recurring).running;
  change_mutex(demand.mutex, [](Mutex& mutex) { ++mutex.holders; });
}

void Admission::give_back(const Demand& demand) {
  --lane(demand.recurring).running;
  change_mutex(demand.mutex, [](Mutex& mutex) { --mutex.holders; });
}

void Admission::join_line(TaskRef ref, Instant slot, Demand demand) {
  leave_line(ref.key);
  const Ticket ticket{slot, ref.key};
  const Waiter& waiter = waiters_[ref.key] = Waiter{.ref = ref, .slot = slot, .demand = std::move(demand)};
  if (waiter.demand.mutex.empty()) lane(waiter.demand.recurring).line.insert(ticket);
  change_mutex(waiter.demand.mutex, [&](Mutex& mutex) { mutex.line.insert(ticket); });
}

void Admission::leave_line(TaskKey key) {
  const auto found = waiters_.find(key);
  if (found == waiters_.end()) return;
  const Ticket ticket{found->second.slot, key};
  lane(found->second.demand.recurring).line.erase(ticket);
  change_mutex(found->second.demand.mutex, [&](Mutex& mutex) { mutex.line.erase(ticket); });
  waiters_.erase(found);
}

std::optional<TaskRef> Admission::call_next() {
  if (!can_call()) return std::nullopt;
  const bool recurring = can_call(true) && !(recurring_was_called_last_ && can_call(false));
  recurring_was_called_last_ = recurring;
  const TaskRef ref = waiters_.at(lane(recurring).line.begin()->second).ref;
  leave_line(ref.key);
  return ref;
}

void Admission::note_foreign_mutex(const std::string& name) {
  foreign_mutexes_.insert(name);
  change_mutex(name, [](Mutex& mutex) { mutex.held_elsewhere = true; });
}

void Admission::retry_foreign_mutexes() {
  for (const std::string& name : std::exchange(foreign_mutexes_, {})) {
    change_mutex(name, [](Mutex& mutex) { mutex.held_elsewhere = false; });
  }
}

}  // namespace tickd
