#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace tickd {

/// Takes lines to one destination on a thread of its own, so that a slow or stuck reader never holds up the
/// schedule. When too much is waiting, further lines are dropped and counted.
class LogWriter {
 public:
  /// Is given whole lines, and may block.
  using Destination = std::function<void(std::string_view)>;

  static Destination standard_error();
  /// Throws Error if the file cannot be opened.
  static Destination rotating_file(const std::string& path, std::size_t size, std::size_t files);

  explicit LogWriter(Destination destination);
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  /// Waits a short while for what is left to be written.
  ~LogWriter();

  void write(std::string_view lines);

  /// The number of lines dropped, once the destination has caught up; otherwise 0.
  std::size_t take_dropped();

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace tickd
