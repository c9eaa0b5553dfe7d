#pragma once

#include <condition_variable>
#include <thread>

#include "files/crontab_reader.hpp"

namespace tickd {

/// Keeps the table in step with the `crontab` setting's file. It has a thread and a connection of its own,
/// since a write may have to wait for a user's transaction.
class CrontabWatch {
 public:
  /// May be called from the watch's thread.
  using Report = std::function<void(Level, const std::string&)>;

  /// Reads the file once before it returns. If it `may_refuse`, throws Error for a bad one with no earlier
  /// tasks to go on with.
  CrontabWatch(const Settings& settings, bool may_refuse, Report report);

 private:
  enum class Result : std::uint8_t { done, refused, try_again };

  [[nodiscard]] std::string stamp() const;
  Result sync();
  void watch(const std::stop_token& stop);

  const Settings& settings_;
  Report report_;
  std::string synced_stamp_;
  std::string last_problem_;
  std::jthread thread_;
};

}  // namespace tickd
