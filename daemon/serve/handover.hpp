#pragma once

#include "process/process_runner.hpp"
#include "tickd/storage/serving.hpp"

namespace tickd {

/// What a daemon leaves to the one that it becomes by exec. The process stays the same, and so do its
/// children.
struct Handover {
  /// A binary of another format is refused a reload. Add keys without changing it, and give them defaults.
  static constexpr int kFormat = 1;

  /// What the predecessor left; for a daemon that is starting afresh, only `program`.
  static Handover receive();

  /// Becomes `program`, or failing that this binary again. Returns only by throwing Error.
  [[noreturn]] void exec(const std::vector<std::string>& arguments) const;

  std::string program;  ///< As it was named at the start: a link there may lead to a newer binary by now.
  bool is_reload = false;
  Title title;
  Descriptor warden;
  std::vector<PassedJob> jobs;
};

}  // namespace tickd
