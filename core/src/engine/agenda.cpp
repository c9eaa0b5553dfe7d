#include "engine/agenda.hpp"

namespace tickd {
namespace {

/// Large enough to spread the cost of a sync, and small enough for a step to take a few milliseconds.
constexpr std::size_t kShare = 512;
/// An edit costs about twice what a fire does.
constexpr std::size_t kShareOfEdits = kShare / 2;

template <class Queue, class ToErrand>
void take_oldest(Queue& queue, std::size_t share, std::vector<Errand>& into, ToErrand to_errand) {
  for (std::size_t taken = 0; taken < share && !queue.empty(); ++taken) {
    into.push_back(to_errand(queue.front()));
    queue.pop_front();
  }
}

Errand due(TaskId id) { return {.ref = {.id = id}}; }

}  // namespace

bool Agenda::has_routine() const {
  return !edits_.empty() || !recurring_.empty() || !one_shots_.empty() || !backlog_.empty();
}

void Agenda::take_urgent(std::vector<Errand>& into) {
  take_oldest(urgent_, kShare, into, [](const Errand& errand) { return errand; });
}

void Agenda::take_routine(std::vector<Errand>& into, bool with_backlog) {
  take_oldest(recurring_, kShare, into, due);
  // From the young end too: a task with a short period keeps its pace while a flood is worked off.
  for (std::size_t taken = 0; taken < kShare && !recurring_.empty(); ++taken) {
    into.push_back(due(recurring_.back()));
    recurring_.pop_back();
  }
  take_oldest(one_shots_, kShare, into, due);
  take_oldest(edits_, kShareOfEdits, into,
              [](Edited row) { return Errand{.ref = {.id = row.id}, .cause = row.cause}; });
  // A backlog entry's `seen_at` is only true of its row once every edit has been taken.
  if (!with_backlog || !edits_.empty() || !urgent_.empty()) return;
  take_oldest(backlog_, kShareOfEdits, into, [](Unstored row) {
    return Errand{.ref = {.id = row.id}, .cause = Errand::Cause::quiet, .seen_at = row.seen_at};
  });
}

}  // namespace tickd
