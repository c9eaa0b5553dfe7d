#include "process/process_runner.hpp"

#include <cstring>
#include <unordered_map>

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <fmt/core.h>
#include <sys/wait.h>

#include "process/cgroups.hpp"
#include "process/output_pipe.hpp"
#include "process/process_tree.hpp"
#include "process/spawn.hpp"

namespace tickd {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

constexpr Duration kTermToKill = 5s;
/// A descendant that even KILL does not end, being another account's or stuck in the kernel, is not waited
/// for longer.
constexpr Duration kLongestStop = kTermToKill + 2s;
/// How often to look at processes that are not our children, whose end no signal tells.
constexpr Duration kPatrolInterval = 50ms;

/// For what the daemon runs for itself, under ids that no run has.
constexpr std::size_t kOwnOutputLimit = 4096;

/// A spawn blocks its thread until the exec, so it takes several to keep the cores busy.
std::size_t spawn_threads() {
  return std::clamp<std::size_t>(std::thread::hardware_concurrency() + std::size_t{1}, 2, 8);
}

Outcome outcome_of(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    return {.detail = fmt::format("ended by signal {} ({})", signal, strsignal(signal))};
  }
  const int code = WEXITSTATUS(wait_status);
  if (code == 0) return {.status = Status::succeeded, .exit_code = 0};
  return {.exit_code = code, .detail = fmt::format("exit status {}", code)};
}

struct Stopping {
  SteadyTime asked_at;
  std::optional<SteadyTime> terminated_at;
  std::set<ProcessId> members;
};

struct JobProcess {
  Job job;
  JobListener* listener = nullptr;
  std::string key;
  std::atomic<pid_t> pid = 0;          // The one member that a spawning thread writes.
  std::atomic<bool> unwanted = false;  // Tells a spawning thread not to bother.
  bool spawning = true;
  bool adopted = false;
  ProcessId id;  // Read when first needed: most jobs are over before that.
  std::shared_ptr<OutputPipe> output;
  std::optional<Outcome> outcome;
  std::optional<Stopping> stopping;
};

/// Until a child is reaped, its pid can mean no other process.
const ProcessId& id_of(JobProcess& process) {
  if (process.id.pid != 0) return process.id;
  const std::optional<ProcessInfo> info = process.outcome ? std::nullopt : living_process(process.pid);
  return process.id = info ? info->id : ProcessId{.pid = process.pid};
}

struct Spawned {
  Descriptor pipe;
  std::string error;
};

class ChildRunner final : public ProcessRunner {
 public:
  ChildRunner(asio::io_context& io, Log& log, const JobOptions& options, std::vector<PassedJob> inherited)
      : io_(io), log_(log), options_(options), child_ended_(io, SIGCHLD), patrol_timer_(io) {
    for (PassedJob& passed : inherited) inherit(passed);
    reap();
    log_.notice(Level::debug, cgroups_.available()
                                  ? "each job gets a cgroup"
                                  : "no cgroup is delegated; a job's descendants are found through /proc");
  }

  void start(Job job, JobListener& listener) override {
    JobProcess& process = add(std::move(job), listener);
    if (process.job.run > 0) options_.warden.watch(process.key, 0);
    asio::post(spawners_, [this, &process] {
      asio::post(io_, [this, &process, spawned = spawn_for(process)]() mutable {
        on_spawned(process, std::move(spawned));
      });
    });
  }

  Adoption adopt(const Job& job, std::string_view text, JobListener& listener) override {
    if (processes_.contains(job.run)) {
      const JobProcess& kept = add(job, listener);
      kept.output->output().report_to(listener, job.run);
      if (!kept.outcome) options_.warden.watch(kept.key, kept.pid);
      asio::post(io_, [this, run = job.run] {
        if (!processes_.contains(run)) return;
        processes_.at(run).listener->job_printed(run);  // The last of it may not have been stored.
        finish_if_over(processes_.at(run));
      });
      return Adoption::kept;
    }
    const std::optional<ProcessId> id =
        text.empty() ? snapshot_at_start().find_job(run_key(job)) : ProcessId::parse(std::string(text));
    if (!id || !id->is_alive()) return Adoption::gone;
    JobProcess& process = add(job, listener);
    process.spawning = false;
    process.adopted = true;
    process.id = *id;
    options_.warden.watch(process.key, id->pid);
    patrol_in(kPatrolInterval);
    return Adoption::orphan;
  }

  std::optional<std::string> identify(RunId run) override {
    JobProcess& process = processes_.at(run);
    return process.spawning || !can_read_proc() ? std::nullopt : std::optional(id_of(process).to_string());
  }

  Output output_so_far(RunId run) override { return processes_.at(run).output->output().so_far(); }

  void stop(RunId run) override {
    const auto found = processes_.find(run);
    if (found == processes_.end() || found->second.stopping) return;
    found->second.unwanted = true;
    found->second.stopping = {.asked_at = std::chrono::steady_clock::now()};
    patrol_in(0ms);
  }

  [[nodiscard]] bool is_spawning() const override {
    return std::ranges::any_of(processes_, [](const auto& entry) { return entry.second.spawning; });
  }

  std::vector<PassedJob> pass_on() override {
    std::vector<PassedJob> passed;
    for (OutputPipe& pipe : pipes_) {
      const Speaker& speaker = pipe.output().speaker();
      const auto process = processes_.find(speaker.run);
      const bool is_running = process != processes_.end() && process->second.output.get() == &pipe;
      passed.push_back({.speaker = speaker,
                        .pid = is_running ? process->second.pid.load() : 0,
                        .pipe = pipe.release(),
                        .output = pipe.output().so_far()});
    }
    return passed;
  }

 private:
  std::shared_ptr<OutputPipe> read_pipe(Descriptor descriptor, JobOutput output) {
    auto pipe = std::make_shared<OutputPipe>(io_, std::move(descriptor), std::move(output));
    pipes_.push_back(*pipe);
    pipe->start();
    return pipe;
  }

  /// It is read and reaped from now on, and reported on once the engine adopts it.
  void inherit(PassedJob& passed) {
    JobOutput output(log_, passed.speaker, passed.pid != 0 ? options_.output_limit : 0);
    output.resume(passed.output);
    std::shared_ptr<OutputPipe> pipe = read_pipe(std::move(passed.pipe), std::move(output));
    if (passed.pid == 0) return;
    JobProcess& process = processes_[passed.speaker.run];
    process.pid = passed.pid;
    process.spawning = false;
    process.output = std::move(pipe);
  }

  JobProcess& add(Job job, JobListener& listener) {
    JobProcess& process = processes_[job.run];
    process.key = run_key(job);
    process.job = std::move(job);
    process.listener = &listener;
    return process;
  }

  ProcessSnapshot& snapshot_at_start() {
    return first_snapshot_ ? *first_snapshot_ : first_snapshot_.emplace();
  }

  /// On a spawning thread.
  Spawned spawn_for(JobProcess& process) const {
    try {
      const LaunchPlan plan = plan_launch(process.job, options_.heritage);
      if (process.unwanted) return {.error = "it was stopped first"};
      if (process.job.run > 0 && options_.warden.is_overdue())
        return {.error = "its node's lease had run out"};
      Descriptor pipe = spawn({.plan = plan,
                               .heritage = options_.heritage,
                               .input = process.job.task->context.input,
                               .cgroup = cgroups_.create(process.key),
                               .pid = process.pid});
      return {.pipe = std::move(pipe)};
    } catch (const std::exception& error) {
      return {.error = error.what()};
    }
  }

  void on_spawned(JobProcess& process, Spawned spawned) {
    process.spawning = false;

    if (!spawned.error.empty()) {
      process.outcome = Outcome{.detail = "could not start: " + spawned.error};
      finish(process);
      return;
    }
    if (process.job.run > 0 && !process.outcome) options_.warden.watch(process.key, process.pid);
    process.output = read_pipe(std::move(spawned.pipe),
                               JobOutput(log_, process.job, *process.listener,
                                         process.job.run > 0 ? options_.output_limit : kOwnOutputLimit));

    finish_if_over(process);
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) on_reaped(pid, status);
    child_ended_.async_wait([this](boost::system::error_code error, int /*signal*/) {
      if (!error) reap();
    });
  }

  void on_reaped(pid_t pid, int wait_status) {
    for (auto& [run, process] : processes_) {
      if (process.pid != pid || process.outcome) continue;
      process.outcome = outcome_of(wait_status);
      finish_if_over(process);
      return;
    }
  }

  /// A job that is being stopped is over only when its descendants have gone too, which the patrol sees.
  void finish_if_over(JobProcess& process) {
    if (process.spawning || process.listener == nullptr) return;
    if (process.stopping) {
      patrol_in(0ms);
    } else if (process.outcome) {
      finish(process);
    }
  }

  void finish(JobProcess& process) {
    Outcome outcome = std::move(process.outcome).value();
    if (process.output) outcome.output = process.output->take_output();
    cgroups_.release(process.key);
    options_.warden.let_go(process.key);
    const RunId run = process.job.run;
    JobListener& listener = *process.listener;
    processes_.erase(run);
    listener.job_ended(run, std::move(outcome));
  }

  void patrol_in(Duration wait) {
    const SteadyTime at = std::chrono::steady_clock::now() + wait;
    if (patrol_at_ && *patrol_at_ <= at) return;
    patrol_at_ = at;
    patrol_timer_.expires_at(at);
    patrol_timer_.async_wait([this](boost::system::error_code error) {
      if (!error) patrol();
    });
  }

  /// Looks after adopted jobs, and those being stopped.
  void patrol() {
    patrol_at_.reset();
    std::optional<ProcessSnapshot> snapshot;
    std::vector<JobProcess*> over;
    for (auto& [run, process] : processes_) {
      if (!process.adopted && !process.stopping) continue;
      if (process.spawning) {
        end_if_stuck(process);
        patrol_in(kPatrolInterval);
        continue;
      }
      if (process.adopted && !process.outcome && !process.id.is_alive()) process.outcome.emplace();
      const bool tree_is_gone =
          !process.stopping || press(process, *process.stopping, snapshot ? *snapshot : snapshot.emplace());
      if (process.outcome && tree_is_gone) {
        over.push_back(&process);
      } else {
        patrol_in(kPatrolInterval);
      }
    }
    for (JobProcess* process : over) finish(*process);
  }

  /// A child that hangs before its exec, as on a dead network folder, blocks a spawning thread and every
  /// signal but KILL.
  static void end_if_stuck(const JobProcess& process) {
    const bool overdue = std::chrono::steady_clock::now() - process.stopping.value().asked_at >= kTermToKill;
    if (overdue && process.pid != 0 && !process.outcome) kill(process.pid, SIGKILL);
  }

  /// Sends TERM to a job's whole tree, and later KILL. True once there is nothing left to wait for.
  bool press(JobProcess& process, Stopping& stopping, ProcessSnapshot& snapshot) {
    for (const pid_t pid : cgroups_.members(process.key)) {
      if (const auto member = living_process(pid)) stopping.members.insert(member->id);
    }
    snapshot.trace(stopping.members, id_of(process), process.key);
    const SteadyTime now = std::chrono::steady_clock::now();
    const auto send = [&](int signal) {
      if (!process.outcome) kill(-process.id.pid, signal);  // Its group, which also works with no /proc.
      for (const ProcessId& member : stopping.members) {
        if (process.outcome || getpgid(member.pid) != process.id.pid) kill(member.pid, signal);
      }
    };
    if (!stopping.terminated_at) {
      stopping.terminated_at = now;
      send(SIGTERM);
      send(SIGCONT);  // A stopped process would not see the TERM.
    } else if (now - *stopping.terminated_at >= kTermToKill) {
      send(SIGKILL);
      cgroups_.kill_all(process.key);
    }
    return stopping.members.empty() || now - *stopping.terminated_at >= kLongestStop;
  }

  asio::io_context& io_;
  Log& log_;
  const JobOptions& options_;
  JobCgroups cgroups_;
  asio::signal_set child_ended_;
  asio::steady_timer patrol_timer_;
  std::optional<SteadyTime> patrol_at_;
  std::optional<ProcessSnapshot> first_snapshot_;
  OutputPipes pipes_;
  std::unordered_map<RunId, JobProcess> processes_;
  asio::thread_pool spawners_{spawn_threads()};  // Last, so that it is joined before the rest goes.
};

}  // namespace

std::unique_ptr<ProcessRunner> ProcessRunner::make(asio::io_context& io, Log& log, const JobOptions& options,
                                                   std::vector<PassedJob> inherited) {
  return std::make_unique<ChildRunner>(io, log, options, std::move(inherited));
}

}  // namespace tickd
