#include "serve/daemon.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "http/http_runner.hpp"
#include "mail/message.hpp"
#include "serve/crontab_watch.hpp"
#include "serve/daemon_observer.hpp"
#include "serve/job_router.hpp"
#include "tickd/storage/serving.hpp"

namespace tickd {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

/// A job that floods its pipe gets this many turns before the schedule has one.
constexpr int kHandlersInTurn = 64;

/// How long a daemon whose jobs have ended waits for their mail.
constexpr Duration kWaitForMail = 5s;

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
  // Jobs' orphans come to us, so none stays a zombie under a careless PID 1.
  prctl(PR_SET_CHILD_SUBREAPER, 1UL);
  return heritage;
}

void check_log_file(const Settings& settings) {
  const DatabaseFiles files(settings.database());
  std::error_code ignored;
  const std::filesystem::path log = weakly_canonical(absolute(settings.log.file, ignored), ignored);
  if (log == files.tasks || log == files.state)
    throw Error("log_file: that is the database; name another file");
}

/// The event loop. Everything here belongs to the main thread.
class Daemon {
 public:
  Daemon(const Settings& settings, Heritage heritage)
      : settings_(settings),
        host_{.default_zone = settings.zone(),
              .on_failure = settings.on_failure,
              .can_mail = !find_sendmail().empty()},
        job_options_{.heritage = std::move(heritage),
                     .output_limit = settings.output_limit,
                     .max_running = settings.max_running},
        database_(
            settings.database(),
            {.allow_shared_folder = settings.allow_shared_folder, .trusted_group = settings.trusted_group},
            settings.poll_interval),
        log_(settings.log) {}

  void run() {
    log_.notice(Level::info, fmt::format("tickd {} starting, pid {}, time zone {}", TICKD_VERSION, getpid(),
                                         host_.default_zone.name()));
    database_.begin(host_, observer_);
    if (!settings_.crontab.empty()) watch_crontab();
    if (const int events = database_.poll_timer().descriptor(); events >= 0) {
      file_events_.assign(fcntl(events, F_DUPFD_CLOEXEC, 0));
      await_file_events();
    }
    await_signal();
    for (SteadyTime next = step(); !stopping_ || !database_.has_wound_down(engine_); next = step())
      handle_events(next);
    finish_mail();
    database_.end();
    log_.notice(Level::info, "tickd stopped");
  }

 private:
  SteadyTime step() {
    const SteadyTime next = database_.step(engine_);
    mailer_.stop_overdue();
    log_.flush();
    return next;
  }

  void watch_crontab() {
    crontab_.emplace(settings_, [this](Level level, const std::string& text) {
      asio::post(io_, [this, level, text] { log_.notice(level, text); });
    });
  }

  /// Handles what is ready, first waiting until `deadline` for something to be.
  void handle_events(SteadyTime deadline) {
    if (deadline > steady_now()) {
      if (!alarm_at_ || deadline < *alarm_at_) set_alarm(deadline);
      io_.run_one();
    }
    for (int turn = 0; turn < kHandlersInTurn && io_.poll_one() > 0;) ++turn;
  }

  void set_alarm(SteadyTime at) {
    alarm_at_ = at;
    alarm_.expires_at(at);
    alarm_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled) alarm_at_.reset();
    });
  }

  void await_file_events() {
    file_events_.async_wait(asio::posix::descriptor_base::wait_read, [this](boost::system::error_code error) {
      if (error) return;
      database_.poll_timer().read_events();
      await_file_events();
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

  void finish_mail() {
    for (const SteadyTime limit = steady_now() + kWaitForMail; mailer_.unsent() > 0 && steady_now() < limit;)
      handle_events(limit);
    if (mailer_.unsent() > 0)
      log_.notice(Level::error, fmt::format("stopping: {} mails may not have been sent", mailer_.unsent()));
  }

  const Settings& settings_;
  const Host host_;
  const JobOptions job_options_;
  asio::io_context io_;
  asio::signal_set signals_{io_, SIGTERM, SIGINT,
                            SIGHUP};  // Before the lock, which tells others that we can be signalled.
  ServedDatabase database_;
  Log log_;
  asio::steady_timer alarm_{io_};
  asio::steady_timer grace_{io_};
  asio::posix::stream_descriptor file_events_{io_};
  std::unique_ptr<Runner> processes_ = make_process_runner(io_, log_, job_options_);
  std::unique_ptr<Runner> http_ = make_http_runner(io_, log_, job_options_);
  JobRouter router_{*processes_, *http_};
  Mailer mailer_{*processes_, log_};
  DaemonObserver observer_{log_, mailer_, database_.files().tasks};
  Engine engine_{
      {.clock = Clock::system(), .store = database_.store(), .runner = router_, .observer = observer_},
      {.max_running = settings_.max_running,
       .host = host_,
       .retention = settings_.history,
       .boot = boot_fingerprint()}};
  std::optional<CrontabWatch> crontab_;
  std::optional<SteadyTime> alarm_at_;
  bool stopping_ = false;
};

}  // namespace

int serve(const Settings& settings) {
  check_log_file(settings);
  Daemon(settings, become_daemon()).run();
  return 0;
}

}  // namespace tickd
