#include "tickd/storage/serving.hpp"

#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <sys/eventfd.h>

#include "sqlite/poll_timer.hpp"
#include "tickd/stable_hash.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// How long a stopping engine keeps trying to record its last jobs in a state file that cannot be written.
constexpr Duration kLongestSettling = 3s;

SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// The checks come first, so that a refusal creates nothing.
InstanceLock claim(const DatabaseFiles& files, const AccessRules& rules, Descriptor inherited) {
  check_access(files, rules);
  create_folder(files);
  return InstanceLock(files, std::move(inherited));
}

std::string first_line(const char* path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

/// A pair of files that this process alone serves.
class ServedFiles final : public ServedDatabase {
 public:
  ServedFiles(const std::string& task_file, const ServeOptions& options, Descriptor inherited_lock)
      : files_(task_file),
        lock_(claim(files_, options.access, std::move(inherited_lock))),
        store_(SqliteStore::open(files_, {.access = options.access, .now = current_instant()})),
        poll_timer_(files_.tasks, options.poll_interval) {}

  Database& store() override { return *store_; }
  [[nodiscard]] int descriptor() const override { return poll_timer_.descriptor(); }
  void read_events() override { poll_timer_.read_events(); }

  Title pass_on() override {
    end();
    return {.lock = lock_.release()};
  }

 private:
  [[nodiscard]] SteadyTime next_poll() const override { return poll_timer_.next_poll(); }

  void before_step(SteadyTime now) override {
    if (now >= next_poll()) keep_lock();
    poll_timer_.polled(now);
  }

  void keep_lock() {
    try {
      lock_.renew(files_);
      lock_lost_ = false;
    } catch (const Error& error) {
      if (!std::exchange(lock_lost_, true)) observer().notice(Level::error, error.what());
    }
  }

  DatabaseFiles files_;
  InstanceLock lock_;
  std::unique_ptr<SqliteStore> store_;
  PollTimer poll_timer_;
  bool lock_lost_ = false;
};

/// One node of a cluster.
class ServedNode final : public ServedDatabase {
 public:
  ServedNode(std::unique_ptr<NodeStore> store, Nanos poll_interval)
      : store_(std::move(store)), poll_interval_(poll_interval) {}

  Database& store() override { return *store_; }
  [[nodiscard]] const Clock& clock() const override { return store_->clock(); }
  [[nodiscard]] std::string node() const override { return store_->identity().name; }
  [[nodiscard]] int descriptor() const override { return store_->news(); }

  void read_events() override {
    if (eventfd_t count = 0; eventfd_read(descriptor(), &count) == 0) next_poll_ = {};
  }

  void drain() override { store_->drain(); }
  Title pass_on() override { return {.node = store_->identity()}; }

  void end() override {
    try {
      store_->leave();
    } catch (const StoreError& error) {
      observer().notice(Level::warning,
                        fmt::format("{}; this node stays on the roster until its lease ends", error.what()));
    }
    ServedDatabase::end();
  }

 private:
  [[nodiscard]] SteadyTime next_poll() const override { return next_poll_; }
  void before_step(SteadyTime now) override { next_poll_ = now + poll_interval_; }

  std::unique_ptr<NodeStore> store_;
  Nanos poll_interval_;
  SteadyTime next_poll_;
};

}  // namespace

std::unique_ptr<ServedDatabase> ServedDatabase::open(const std::string& location, const ServeOptions& options,
                                                     Title inherited) {
  if (!is_url(location)) return std::make_unique<ServedFiles>(location, options, std::move(inherited.lock));
  NodeOptions node = options.node;
  if (inherited.node.token != 0) node.identity = inherited.node;
  return std::make_unique<ServedNode>(NodeStore::join(location, node), options.poll_interval);
}

void ServedDatabase::begin(const Host& host, Observer& observer) {
  observer_ = &observer;
  host_to_record_ = host;
  note_service(false);
  if (descriptor() < 0)
    observer.notice(Level::warning, "no inotify instance is free; edits take up to poll_interval to be seen");
}

SteadyTime ServedDatabase::step(Engine& engine) {
  const SteadyTime now = steady_now();
  if (now >= next_poll() || engine.time_until_step() == 0ns) {
    before_step(now);
    engine.step();
  }
  if (now >= next_service_note_) note_service(false);
  return std::min(steady_now() + engine.time_until_step(), next_poll());
}

bool ServedDatabase::has_wound_down(const Engine& engine) {
  if (engine.running_jobs() > 0) return false;
  if (!jobs_ended_at_) jobs_ended_at_ = steady_now();
  return engine.is_settled() || (engine.is_failing() && steady_now() - *jobs_ended_at_ > kLongestSettling);
}

void ServedDatabase::note_service(bool stopped) {
  next_service_note_ = steady_now() + kServiceNoteInterval;
  try {
    if (host_to_record_) store().records().begin_service(node(), *host_to_record_, store().now());
    if (!std::exchange(host_to_record_, std::nullopt) || stopped)
      store().records().note_service(node(), store().now(), stopped);
    can_write_ = true;
  } catch (const StoreError& error) {
    can_write_ = false;
    next_service_note_ = steady_now() + 1s;
    // The engine reports a state that cannot be written, and this is tried again.
    observer_->notice(Level::debug, error.what());
  }
  store().release();
}

void ServedDatabase::note_refusal(const std::string& why) {
  try {
    store().records().note_refusal(node(), why, store().now());
  } catch (const StoreError& error) {
    observer_->notice(Level::debug, error.what());
  }
  store().release();
}

const std::string& boot_id() {
  static const std::string id = first_line("/proc/sys/kernel/random/boot_id");
  return id;
}

std::string pid_space() {
  std::error_code ignored;
  return boot_id() + ' ' + std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string();
}

std::uint64_t boot_fingerprint() {
  constexpr int kFieldsFromNameToStartTime = 20;  // See proc(5).
  const std::string stat = first_line("/proc/1/stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string started;
  for (int field = 0; field < kFieldsFromNameToStartTime; ++field) fields >> started;
  return StableHash().add(boot_id()).add(started).value();
}

}  // namespace tickd
