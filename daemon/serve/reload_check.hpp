#pragma once

#include "tickd/config/settings.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/timers/clock.hpp"

// Before a reload, the daemon runs the new binary with its own arguments and `--check`.
namespace tickd {

/// What `serve --check` does: throws Error for what would stop this binary from serving with these settings,
/// or from taking over from the daemon that asks. Otherwise returns a line to print.
std::string check_before_serving(const Settings& settings);

/// Throws Error for what is wrong with the settings on their own.
void check_log_file(const Settings& settings);

/// The asking side.
class ReloadCheck final : private JobListener {
 public:
  /// Is given nothing if the reload can go ahead, and otherwise why not.
  using OnVerdict = std::function<void(std::optional<std::string>)>;

  ReloadCheck(Runner& processes, OnVerdict on_verdict)
      : processes_(processes), on_verdict_(std::move(on_verdict)) {}

  /// If one is under way, another follows it, since the files may have changed again.
  void start(const std::string& program, const std::vector<std::string>& arguments, const Settings& settings);
  [[nodiscard]] bool is_running() const { return give_up_at_.has_value(); }
  void stop_if_overdue();

 private:
  void job_printed(RunId /*run*/) override {}
  void job_ended(RunId run, Outcome outcome) override;
  void launch();

  Runner& processes_;
  OnVerdict on_verdict_;
  std::shared_ptr<const Task> task_;
  std::optional<SteadyTime> give_up_at_;
  bool is_stale_ = false;
};

}  // namespace tickd
