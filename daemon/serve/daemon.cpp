#include "serve/daemon.hpp"

#include <csignal>

#include <boost/asio/post.hpp>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "http/http_runner.hpp"
#include "mail/message.hpp"
#include "serve/crontab_watch.hpp"
#include "serve/daemon_observer.hpp"
#include "serve/event_loop.hpp"
#include "serve/handover.hpp"
#include "serve/job_router.hpp"
#include "serve/reload_check.hpp"
#include "serve/supervisor.hpp"
#include "tickd/storage/serving.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// How long a daemon whose jobs have ended waits for their mail.
constexpr Duration kWaitForMail = 5s;

/// HTTP calls and jobs that are being stopped cannot be handed over. A reload waits this long for a moment at
/// which the calls are all quick, and only then holds new ones back behind a slow one.
constexpr Duration kReloadPatience = 30s;
constexpr Duration kQuickCall = 1s;

SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// They stay blocked, in every thread, so that one that comes during a reload waits for the successor.
Descriptor take_signals() {
  sigset_t set{};
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&set, number);
  pthread_sigmask(SIG_SETMASK, &set, nullptr);
  return Descriptor(signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
}

/// Sets the process up as a daemon, and returns how it was before, for jobs.
Heritage become_daemon() {
  Heritage heritage = Heritage::capture();
  umask(heritage.umask | S_IRWXO);
  const rlimit most{.rlim_cur = heritage.open_files.rlim_max, .rlim_max = heritage.open_files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  // A closed log reader, or a file at its size limit, is an error to handle and no reason to die.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(number, SIG_IGN);
  // Jobs' orphans come to us, so none stays a zombie under a careless PID 1.
  prctl(PR_SET_CHILD_SUBREAPER, 1UL);
  return heritage;
}

/// Everything here belongs to the main thread.
class Daemon {
 public:
  Daemon(const Settings& settings, const std::vector<std::string>& arguments, const Heritage& heritage,
         Handover& handover)
      : settings_(settings),
        arguments_(arguments),
        handover_(handover),
        host_{.default_zone = settings.zone(),
              .on_failure = settings.on_failure,
              .can_mail = !find_sendmail().empty(),
              .is_cluster = is_url(settings.database())},
        warden_(std::move(handover.warden)),
        job_options_{.heritage = heritage,
                     .output_limit = settings.output_limit,
                     .max_running = settings.max_running,
                     .warden = warden_},
        database_(ServedDatabase::open(settings.database(), serve_options(), std::move(handover.title))),
        log_(settings.log) {}

  /// True if it has filled in the handover for a reload.
  bool run() {
    begin();
    for (SteadyTime next = step(); !is_done(); next = step()) loop_.handle_events(next);
    if (phase_ == Phase::handing_over) {
      log_.notice(Level::info, fmt::format("reloading, with {} running", engine_.running_jobs()));
      handover_.jobs = processes_->pass_on();
      handover_.title = database_->pass_on();
      handover_.warden = warden_.copy_line();
      if (is_reload_owed_) kill(getpid(), SIGHUP);
      return true;
    }
    finish_mail();
    database_->end();
    log_.notice(Level::info, "tickd stopped");
    return false;
  }

 private:
  enum class Phase : std::uint8_t { serving, awaiting_lull, handing_over, stopping };

  ServeOptions serve_options() {
    return {.access = {.allow_shared_folder = settings_.allow_shared_folder,
                       .trusted_group = settings_.trusted_group},
            .poll_interval = settings_.poll_interval,
            .node = {.identity = {.name = settings_.node},
                     .labels = settings_.labels,
                     .lease = settings_.lease,
                     .zone = host_.default_zone.is_utc() ? "UTC" : host_.default_zone.name(),
                     .on_deadline = [this](SteadyTime deadline) { warden_.set_deadline(deadline); }}};
  }

  void begin() {
    log_.notice(Level::info, fmt::format("tickd {} {}, pid {}, time zone {}{}", TICKD_VERSION,
                                         handover_.is_reload ? "reloaded" : "starting", getpid(),
                                         host_.default_zone.name(),
                                         host_.is_cluster ? ", node " + database_->node() : ""));
    database_->begin(host_, observer_);
    loop_.watch(database_->descriptor(), [this] { database_->read_events(); });
    loop_.watch(signals_.get(), [this] { take_signal(); });
    if (settings_.crontab.empty()) return;
    crontab_.emplace(settings_, !handover_.is_reload, [this](Level level, const std::string& text) {
      boost::asio::post(loop_.io(), [this, level, text] { log_.notice(level, text); });
    });
  }

  SteadyTime step() {
    if (phase_ == Phase::awaiting_lull) look_for_lull();
    const SteadyTime next = database_->step(engine_);
    if (web_) web_->note_pulse(!engine_.is_failing() && database_->can_write());
    if (warden_.has_died()) replace_warden();
    mailer_.stop_overdue();
    reload_check_.stop_if_overdue();
    supervisor_.report(engine_.is_ready(), [this] { return status_text(); });
    log_.flush();
    return phase_ == Phase::serving ? next : std::min(next, steady_now() + 10ms);
  }

  /// By a reload, since only a process with no threads can fork one safely.
  void replace_warden() {
    if (std::exchange(has_missed_warden_, true)) return;
    log_.notice(Level::error, "the warden process has died; reloading to start another");
    kill(getpid(), SIGHUP);
  }

  [[nodiscard]] std::string status_text() const {
    if (engine_.is_failing()) return "Nothing can start, because of an error of the database's; see the log";
    if (phase_ == Phase::stopping) return fmt::format("Stopping; {} running", engine_.running_jobs());
    return engine_.is_ready()
               ? fmt::format("{} scheduled, {} running", engine_.registry().size(), engine_.running_jobs())
               : "Loading the tasks";
  }

  bool is_done() {
    if (phase_ == Phase::stopping) return database_->has_wound_down(engine_);
    return phase_ == Phase::handing_over && engine_.can_hand_over() && !processes_->is_spawning() &&
           (mailer_.unsent() == 0 || steady_now() > phase_began_ + kWaitForMail);
  }

  void enter(Phase phase) {
    phase_ = phase;
    phase_began_ = steady_now();
    engine_.hold_back_calls(false);
  }

  void take_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) <= 0) return;
    if (signal.ssi_signo != SIGHUP) {
      phase_ == Phase::stopping ? interrupt_jobs() : begin_stopping();
    } else if (phase_ <= Phase::awaiting_lull) {
      enter(Phase::serving);
      reload_check_.start(handover_.program, arguments_, settings_);
    } else {
      is_reload_owed_ = true;
    }
  }

  void take_verdict(const std::optional<std::string>& refusal) {
    if (phase_ != Phase::serving) return;
    if (!refusal) {
      enter(Phase::awaiting_lull);
      return;
    }
    log_.notice(Level::error, "not reloading, and going on as before: " + *refusal);
    database_->note_refusal(*refusal);
  }

  void look_for_lull() {
    const std::optional<SteadyTime> call = router_.oldest_call();
    const bool is_impatient = steady_now() > phase_began_ + kReloadPatience;
    const bool is_calm = engine_.is_ready() && !engine_.is_failing() &&
                         (is_impatient || (!engine_.is_stopping_a_job() && mailer_.unsent() == 0));
    engine_.hold_back_calls(is_calm && (is_impatient || call > steady_now() - kQuickCall));
    if (!is_calm || call) return;
    engine_.stop_scheduling();
    supervisor_.reloading();
    enter(Phase::handing_over);
  }

  void begin_stopping() {
    engine_.stop_scheduling();
    database_->drain();
    supervisor_.stopping();
    enter(Phase::stopping);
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
      loop_.handle_events(limit);
    if (mailer_.unsent() > 0)
      log_.notice(Level::error, fmt::format("stopping: {} mails may not have been sent", mailer_.unsent()));
  }

  const Settings& settings_;
  const std::vector<std::string>& arguments_;
  Handover& handover_;
  const Host host_;
  Warden warden_;
  const JobOptions job_options_;
  // Before any thread, and before the lock, which invites signals.
  const Descriptor signals_ = take_signals();
  Supervisor supervisor_;
  EventLoop loop_;
  std::unique_ptr<ServedDatabase> database_;
  Log log_;
  boost::asio::steady_timer grace_{loop_.io()};
  std::unique_ptr<ProcessRunner> processes_ =
      ProcessRunner::make(loop_.io(), log_, job_options_, std::move(handover_.jobs));
  std::unique_ptr<Runner> http_ = make_http_runner(loop_.io(), log_, job_options_);
  JobRouter router_{*processes_, *http_};
  Mailer mailer_{*processes_, log_};
  ReloadCheck reload_check_{*processes_,
                            [this](const std::optional<std::string>& refusal) { take_verdict(refusal); }};
  std::unique_ptr<web::WebService> web_ =
      settings_.listen.empty() ? nullptr : std::make_unique<web::WebService>(settings_, log_);
  DaemonObserver observer_{log_, mailer_, web_.get(), database_name(settings_.database())};
  Engine engine_{
      {.clock = database_->clock(), .store = database_->store(), .runner = router_, .observer = observer_},
      {.max_running = settings_.max_running,
       .host = host_,
       .retention = settings_.history,
       .node = database_->node(),
       .boot = boot_fingerprint()}};
  std::optional<CrontabWatch> crontab_;
  Phase phase_ = Phase::serving;
  SteadyTime phase_began_;
  bool is_reload_owed_ = false;
  bool has_missed_warden_ = false;
};

}  // namespace

int serve(const Settings& settings, const std::vector<std::string>& arguments) {
  check_log_file(settings);
  Handover handover = Handover::receive();
  Heritage heritage = become_daemon();
  if (is_url(settings.database())) {
    std::erase_if(heritage.environment,
                  [](const std::string& variable) { return variable.starts_with("PGPASSWORD="); });
    if (!handover.warden) handover.warden = Warden::start();
  }
  if (!Daemon(settings, arguments, heritage, handover).run()) return 0;
  umask(heritage.umask);
  setrlimit(RLIMIT_NOFILE, &heritage.open_files);
  handover.exec(arguments);
}

}  // namespace tickd
