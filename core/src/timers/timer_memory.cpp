// Most timers fit one cache line. From the C library's allocator, a million of them cost three times as much
// in page faults and in merging freed neighbours as all the rest of scheduling. So they get blocks of their
// own, which are reused but never given back.

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <vector>

#include <sys/mman.h>

#include "tickd/timers/timer.hpp"

namespace tickd::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kBlockSize = 1;  // No timer fits, so the sanitizer sees each one come and go.
#else
constexpr std::size_t kBlockSize = 64;
#endif
constexpr std::size_t kBlocksInTrade = 128;
constexpr std::size_t kHugePage = std::size_t{2} * 1024 * 1024;
/// A huge page is resident all at once, which only a program with many timers gains from.
constexpr std::size_t kChunksOnSmallPages = 4;

/// The blocks that no thread has to hand.
class Depot {
 public:
  static Depot& instance() {
    static auto& depot = *new Depot;  // Never destroyed: a future may be dropped as the program exits.
    return depot;
  }

  /// Fills kBlocksInTrade places.
  void take(void** into) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = kBlocksInTrade; i-- > 0;) {
      if (free_.empty()) {
        into[i] = carve();
      } else {
        into[i] = free_.back();
        free_.pop_back();
      }
      __builtin_prefetch(into[i], 1);
    }
  }

  void give(void* const* blocks, std::size_t count) {
    const std::scoped_lock lock(mutex_);
    free_.insert(free_.end(), blocks, blocks + count);
  }

 private:
  void* carve() {
    if (carved_ == kHugePage) {
      free_.reserve((chunks_ + 1) * (kHugePage / kBlockSize));  // So that giving back cannot throw.
      chunk_ = static_cast<std::byte*>(::operator new(kHugePage, std::align_val_t{kHugePage}));
      if (++chunks_ > kChunksOnSmallPages) madvise(chunk_, kHugePage, MADV_HUGEPAGE);
      carved_ = 0;
    }
    return chunk_ + std::exchange(carved_, carved_ + kBlockSize);
  }

  std::mutex mutex_;
  std::vector<void*> free_;
  std::byte* chunk_ = nullptr;
  std::size_t carved_ = kHugePage;
  std::size_t chunks_ = 0;
};

/// A thread's own blocks, so that most timers come and go with no lock. It has no destructor, so it can still
/// be used by those that run as the thread ends.
struct Hand {
  std::array<void*, 2 * kBlocksInTrade> blocks;
  std::size_t count;
  bool returned_at_exit;
};
constinit thread_local Hand hand{};

void return_hand_at_exit() {
  struct Returner {
    ~Returner() { Depot::instance().give(hand.blocks.data(), std::exchange(hand.count, 0)); }
  };
  if (std::exchange(hand.returned_at_exit, true)) return;
  static thread_local const Returner returner;
}

}  // namespace

// NOLINTNEXTLINE(misc-new-delete-overloads): the sized delete matches it.
void* Timer::operator new(std::size_t size) {
  if (size > kBlockSize) return ::operator new(size);
  if (hand.count == 0) {
    return_hand_at_exit();
    Depot::instance().take(hand.blocks.data());
    hand.count = kBlocksInTrade;
  }
  return hand.blocks[--hand.count];
}

void Timer::operator delete(void* block, std::size_t size) {
  if (size > kBlockSize) {
    ::operator delete(block);
    return;
  }
  if (hand.count == 0) return_hand_at_exit();
  if (hand.count == hand.blocks.size()) {
    hand.count = kBlocksInTrade;
    Depot::instance().give(&hand.blocks[kBlocksInTrade], kBlocksInTrade);
  }
  hand.blocks[hand.count++] = block;
}

}  // namespace tickd::detail
