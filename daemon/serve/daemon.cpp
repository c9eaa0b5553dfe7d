#include "serve/daemon.hpp"

#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "log/event_log.hpp"
#include "process/proc.hpp"
#include "process/process_runner.hpp"
#include "serve/poll_timer.hpp"
#include "tickd/engine/engine.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

/// A job that floods its pipe gets this many turns before the schedule has one.
constexpr int kHandlersInTurn = 64;

/// How long a stopping daemon keeps trying to record its last jobs in a state file that cannot be written.
constexpr Duration kLongestSettling = 3s;

SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// Sets the process up as a daemon, and returns how it was before, for jobs.
Heritage become_daemon() {
  Heritage heritage = Heritage::capture();
  umask(heritage.umask | S_IRWXO);
  const rlimit most{.rlim_cur = heritage.open_files.rlim_max, .rlim_max = heritage.open_files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  // A closed log reader, or a file at its size limit, is an error to handle and no reason to die.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(number, SIG_IGN);
  const sigset_t none{};
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER,
        1UL);  // Jobs' orphans come to us, so none stays a zombie under a careless PID 1.
  return heritage;
}

/// The checks come first, so that a refusal creates nothing.
InstanceLock claim(const DatabaseFiles& files, const AccessRules& rules,
                   const std::filesystem::path& log_file) {
  std::error_code ignored;
  const std::filesystem::path log = weakly_canonical(absolute(log_file, ignored), ignored);
  if (log == files.tasks || log == files.state)
    throw Error("log_file: that is the database; name another file");
  check_access(files, rules);
  create_folder(files);
  return InstanceLock(files);
}

/// The event loop. Everything here belongs to the main thread.
class Daemon {
 public:
  Daemon(const Settings& settings, Heritage heritage)
      : settings_(settings),
        files_(settings.database()),
        access_{.allow_shared_folder = settings.allow_shared_folder, .trusted_group = settings.trusted_group},
        zone_(settings.timezone ? *settings.timezone : Zone::system()),
        lock_(claim(files_, access_, settings.log.file)),
        log_(settings.log),
        events_(log_, files_.tasks),
        signals_(io_, SIGTERM, SIGINT, SIGHUP),
        store_(SqliteStore::open(files_, {.access = access_, .now = current_instant()})),
        poll_timer_(io_, files_.tasks, settings.poll_interval),
        runner_(make_process_runner(
            io_, log_, {.heritage = std::move(heritage), .output_limit = settings.output_limit})),
        engine_({.clock = Clock::system(), .store = *store_, .runner = *runner_, .observer = events_},
                {.max_running = settings.max_running,
                 .default_zone = zone_,
                 .retention = settings.history,
                 .boot = boot_fingerprint()}) {}

  void run() {
    store_->set_default_zone(zone_.name());
    log_.notice(Level::info, fmt::format("tickd {} starting, pid {}, time zone {}", TICKD_VERSION, getpid(),
                                         zone_.name()));
    if (!poll_timer_.hears_events()) {
      log_.notice(Level::warning, "no inotify instance is free; edits take up to poll_interval to be seen");
    }
    await_signal();
    while (!has_stopped()) {
      if (const SteadyTime now = steady_now();
          now >= poll_timer_.next_poll() || engine_.time_until_step() == 0ns) {
        if (now >= poll_timer_.next_poll()) keep_lock();
        poll_timer_.polled(now);
        engine_.step();
      }
      log_.flush();
      handle_events(std::min(steady_now() + engine_.time_until_step(), poll_timer_.next_poll()));
    }
    log_.notice(Level::info, "tickd stopped");
  }

 private:
  /// Handles what is ready, first waiting until `deadline` for something to be.
  void handle_events(SteadyTime deadline) {
    if (deadline > steady_now()) {
      if (!alarm_at_ || deadline < *alarm_at_) set_alarm(deadline);
      io_.run_one();
    }
    for (int turn = 0; turn < kHandlersInTurn && io_.poll_one() > 0;) ++turn;
  }

  void keep_lock() {
    try {
      lock_.renew(files_);
      lock_lost_ = false;
    } catch (const Error& error) {
      if (!std::exchange(lock_lost_, true)) log_.notice(Level::error, error.what());
    }
  }

  void set_alarm(SteadyTime at) {
    alarm_at_ = at;
    alarm_.expires_at(at);
    alarm_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled) alarm_at_.reset();
    });
  }

  void await_signal() {
    signals_.async_wait([this](boost::system::error_code error, int number) {
      if (error) return;
      if (number == SIGHUP) {
        log_.notice(Level::info,
                    "SIGHUP is ignored: tasks need no reload, and settings are read at the start");
      } else if (stopping_) {
        interrupt_jobs();
      } else {
        begin_stopping();
      }
      await_signal();
    });
  }

  void begin_stopping() {
    stopping_ = true;
    engine_.stop_scheduling();
    if (engine_.running_jobs() == 0) return;
    log_.notice(Level::info,
                fmt::format("stopping: waiting up to {} for {} running; a second signal ends the wait",
                            format_duration(settings_.shutdown_timeout), engine_.running_jobs()));
    grace_.expires_after(settings_.shutdown_timeout);
    grace_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled) interrupt_jobs();
    });
  }

  void interrupt_jobs() {
    if (engine_.running_jobs() == 0) return;
    log_.notice(Level::warning, fmt::format("stopping: ending {} running", engine_.running_jobs()));
    engine_.interrupt_jobs();
  }

  bool has_stopped() {
    if (!stopping_ || engine_.running_jobs() > 0) return false;
    if (!jobs_ended_at_) jobs_ended_at_ = steady_now();
    return engine_.is_settled() ||
           (engine_.is_failing() && steady_now() - *jobs_ended_at_ > kLongestSettling);
  }

  const Settings& settings_;
  DatabaseFiles files_;
  AccessRules access_;
  Zone zone_;
  InstanceLock lock_;
  Log log_;
  EventLog events_;
  asio::io_context io_;
  asio::signal_set signals_;
  asio::steady_timer alarm_{io_};
  asio::steady_timer grace_{io_};
  std::unique_ptr<SqliteStore> store_;
  PollTimer poll_timer_;
  std::unique_ptr<Runner> runner_;
  Engine engine_;
  std::optional<SteadyTime> alarm_at_;
  std::optional<SteadyTime> jobs_ended_at_;
  bool stopping_ = false;
  bool lock_lost_ = false;
};

}  // namespace

int serve(const Settings& settings) {
  Daemon(settings, become_daemon()).run();
  return 0;
}

}  // namespace tickd
