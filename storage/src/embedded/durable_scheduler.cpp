#include "tickd/storage/durable_scheduler.hpp"

#include <cstdio>
#include <thread>

#include <poll.h>
#include <sys/eventfd.h>

#include "embedded/handler_runner.hpp"
#include "tickd/engine/narrator.hpp"
#include "tickd/escape.hpp"
#include "tickd/storage/edits.hpp"
#include "tickd/storage/serving.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPollInterval = 500ms;

class CallbackLog final : public Narrator {
 public:
  CallbackLog(const DurableOptions& options, std::string database)
      : Narrator(std::move(database)), log_(options.log) {}

 private:
  [[nodiscard]] bool shows(Level level) const override { return log_ || level >= Level::warning; }

  void write(const LogEvent& event) override {
    if (!shows(event.level)) return;
    std::string line;
    append_text(line, event);
    log_ ? log_(event.level, line) : void(std::fprintf(stderr, "tickd: %s\n", line.c_str()));
  }

  const std::function<void(Level, std::string_view)>& log_;
};

Assignments assignments_of(const TaskValues& values) {
  Assignments assignments;
  for (const auto& [name, value] : values) assignments.emplace_back(column_named(name), value);
  return assignments;
}

}  // namespace

class DurableScheduler::Impl {
 public:
  Impl(const std::filesystem::path& task_file, DurableOptions options)
      : options_(std::move(options)),
        host_{.default_zone = options_.timezone ? *options_.timezone : Zone::system(),
              .on_failure = options_.on_failure,
              .handlers = std::vector<std::string>{},
              .can_mail = false},
        files_(task_file),
        database_(
            ServedDatabase::open(files_.tasks, {.access = options_.access, .poll_interval = kPollInterval})),
        edited_(Database::inspect(files_.tasks)) {
    if (options_.max_running == 0) throw Error("max_running must be at least 1");
    if (!alarm_) throw Error("cannot create an event descriptor: " + errno_text());
  }

  void on(std::string name, Handler handler) {
    const std::scoped_lock lock(mutex_);
    if (has_started_) throw Error("register every handler before start");
    if (!handlers_.emplace(name, std::move(handler)).second)
      throw Error("there is a handler called " + name + " already");
    host_.handlers->push_back(std::move(name));
  }

  void start() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(has_started_, true)) throw Error("the scheduler has been started already");
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  void stop() { thread_ = {}; }

  /// Runs `work` in a transaction on the task file.
  void edit(const std::function<void(Database&, const Host&)>& work) {
    const std::scoped_lock lock(mutex_);
    edited_->editor().transact([&] {
      work(*edited_, host_);
      return true;
    });
  }

 private:
  void wake() const { eventfd_write(alarm_.get(), 1); }

  void serve(const std::stop_token& stop) {
    CallbackLog log(options_, files_.tasks);
    try {
      const std::stop_callback on_stop(stop, [this] { wake(); });
      run_engine(log, stop);
    } catch (const Error& error) {
      log.notice(Level::error, std::string(error.what()) + "; scheduling has stopped");
    }
  }

  void run_engine(Observer& log, const std::stop_token& stop) {
    HandlerRunner runner(handlers_, options_, [this] { wake(); });
    Engine engine({.clock = Clock::system(), .store = database_->store(), .runner = runner, .observer = log},
                  {.max_running = options_.max_running,
                   .host = host_,
                   .retention = options_.history,
                   .boot = boot_fingerprint()});
    database_->begin(host_, log);
    while (!stop.stop_requested()) {
      wait_until(database_->step(engine));
      runner.deliver();
    }
    engine.stop_scheduling();
    const SteadyTime patience_ends = std::chrono::steady_clock::now() + options_.shutdown_timeout;
    for (SteadyTime next = database_->step(engine); !database_->has_wound_down(engine);
         next = database_->step(engine)) {
      const bool is_patient = std::chrono::steady_clock::now() < patience_ends;
      if (!is_patient) engine.interrupt_jobs();
      wait_until(is_patient ? std::min(next, patience_ends) : next);
      runner.deliver();
    }
    database_->end();
  }

  void wait_until(SteadyTime deadline) {
    const Nanos wait = std::max(0ns, deadline - std::chrono::steady_clock::now());
    const timespec limit{.tv_sec = wait / 1s, .tv_nsec = (wait % 1s).count()};
    std::array<pollfd, 2> sources{
        {{.fd = alarm_.get(), .events = POLLIN}, {.fd = database_->descriptor(), .events = POLLIN}}};
    ppoll(sources.data(), sources.size(), &limit, nullptr);
    if (eventfd_t count = 0; sources[0].revents != 0) eventfd_read(alarm_.get(), &count);
    if (sources[1].revents != 0) database_->read_events();
  }

  const DurableOptions options_;
  Host host_;
  Handlers handlers_;
  DatabaseFiles files_;
  std::unique_ptr<ServedDatabase> database_;  // The scheduling thread's, once it has started.
  Descriptor alarm_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;  // For edits, and what comes before `start`.
  std::unique_ptr<Database> edited_;
  bool has_started_ = false;
  std::jthread thread_;
};

DurableScheduler::DurableScheduler(const std::filesystem::path& task_file, DurableOptions options)
    : impl_(std::make_unique<Impl>(task_file, std::move(options))) {}

// Handlers may still edit through `impl_` while they are waited for.
DurableScheduler::~DurableScheduler() { stop(); }

void DurableScheduler::on(std::string name, Handler handler) {
  impl_->on(std::move(name), std::move(handler));
}

void DurableScheduler::start() { impl_->start(); }

void DurableScheduler::stop() { impl_->stop(); }

TaskId DurableScheduler::add(const TaskValues& values) {
  OwnedRow row;
  assign(row, assignments_of(values));
  impl_->edit([&](Database& store, const Host& host) { save_task(store, host, row); });
  return row.id;
}

TaskId DurableScheduler::put(std::string_view name, const TaskValues& values) {
  if (name.empty()) throw InvalidValue("put needs a name, by which to find the task again");
  OwnedRow row;
  assign(row, assignments_of(values));
  row[Column::name] = name;
  impl_->edit([&](Database& store, const Host& host) {
    row.id = store.row_named(name).value_or(0);
    // An operator's choice outlives a restart, unless the program has its own.
    if (row.id != 0 && !values.contains("enabled"))
      row[Column::enabled] = (*store.row(row.id))[Column::enabled];
    save_task(store, host, row);
  });
  return row.id;
}

void DurableScheduler::update(std::string_view task, const TaskValues& values) {
  impl_->edit([&](Database& store, const Host& host) {
    OwnedRow row = store.row(find_task(store, task))->copy();
    assign(row, assignments_of(values));
    save_task(store, host, row);
  });
}

bool DurableScheduler::cancel(std::string_view task) {
  try {
    impl_->edit(
        [&](Database& store, const Host& /*host*/) { store.editor().remove(find_task(store, task)); });
    return true;
  } catch (const NoSuchTask&) {
    return false;
  }
}

}  // namespace tickd
