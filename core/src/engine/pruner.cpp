#include "engine/pruner.hpp"

#include <algorithm>
#include <utility>

namespace tickd {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kSlice = 2048;

/// Looking at two runs for each one added keeps the file within twice what must be kept, at any rate of fire.
constexpr std::int64_t kLooksPerRun = 2;

constexpr Nanos kUsualPause = 1s;
constexpr Nanos kPauseWhileBehind = 10ms;
constexpr Duration kLongestRest = 1h;

}  // namespace

void Pruner::note_finished_runs(std::size_t count) {
  if (count == 0) return;
  owed_ += kLooksPerRun * static_cast<std::int64_t>(count);
  added_in_this_pass_ = true;
  next_slice_ = std::min(next_slice_, owed_ >= kSlice ? last_slice_ : last_slice_ + kUsualPause);
}

std::optional<Swept> Pruner::try_to_sweep(Instant now) {
  try {
    const Swept swept = store_.sweep(retention_, now, std::max(kSlice, std::exchange(owed_, 0)));
    failing_ = false;
    return swept;
  } catch (const StoreError& error) {
    if (!std::exchange(failing_, true))
      observer_.notice(Level::warning, std::string("cannot prune the history: ") + error.what());
    return std::nullopt;
  }
}

void Pruner::step(Instant now, SteadyTime steady) {
  if (steady < next_slice_) return;
  last_slice_ = steady;
  next_slice_ = steady + kUsualPause;
  const Swept swept = try_to_sweep(now).value_or(Swept{});
  if (swept.deleted > kSlice / 2) next_slice_ = steady + kPauseWhileBehind;
  if (swept.pass_ended && !std::exchange(added_in_this_pass_, false)) {
    // Only age can now make a run expire.
    next_slice_ =
        steady + std::clamp<Duration>(retention_.age.value_or(Duration::max()) / 4, 1s, kLongestRest);
  }
}

}  // namespace tickd
