#include "tickd/storage/serving.hpp"

#include <fstream>
#include <sstream>

#include "tickd/stable_hash.hpp"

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

}  // namespace

ServedDatabase::ServedDatabase(const std::filesystem::path& task_file, const AccessRules& access,
                               Nanos poll_interval, Descriptor inherited_lock)
    : files_(task_file),
      lock_(claim(files_, access, std::move(inherited_lock))),
      store_(SqliteStore::open(files_, {.access = access, .now = current_instant()})),
      poll_timer_(files_.tasks, poll_interval) {}

void ServedDatabase::begin(const Host& host, Observer& observer) {
  observer_ = &observer;
  host_to_record_ = host;
  note_service(false);
  if (poll_timer_.descriptor() < 0)
    observer.notice(Level::warning, "no inotify instance is free; edits take up to poll_interval to be seen");
}

SteadyTime ServedDatabase::step(Engine& engine) {
  const SteadyTime now = steady_now();
  const bool poll_is_due = now >= poll_timer_.next_poll();
  if (poll_is_due) keep_lock();
  if (poll_is_due || engine.time_until_step() == 0ns) {
    poll_timer_.polled(now);
    engine.step();
  }
  if (now >= next_service_note_) note_service(false);
  return std::min(steady_now() + engine.time_until_step(), poll_timer_.next_poll());
}

bool ServedDatabase::has_wound_down(const Engine& engine) {
  if (engine.running_jobs() > 0) return false;
  if (!jobs_ended_at_) jobs_ended_at_ = steady_now();
  return engine.is_settled() || (engine.is_failing() && steady_now() - *jobs_ended_at_ > kLongestSettling);
}

void ServedDatabase::keep_lock() {
  try {
    lock_.renew(files_);
    lock_lost_ = false;
  } catch (const Error& error) {
    if (!std::exchange(lock_lost_, true)) observer_->notice(Level::error, error.what());
  }
}

void ServedDatabase::note_service(bool stopped) {
  next_service_note_ = steady_now() + kServiceNoteInterval;
  try {
    if (host_to_record_) store_->records().begin_service(*host_to_record_, current_instant());
    if (!std::exchange(host_to_record_, std::nullopt) || stopped)
      store_->records().note_service(current_instant(), stopped);
    can_write_ = true;
  } catch (const StoreError& error) {
    can_write_ = false;
    next_service_note_ = steady_now() + 1s;
    // The engine reports a state that cannot be written, and this is tried again.
    observer_->notice(Level::debug, error.what());
  }
  store_->release();
}

void ServedDatabase::note_refusal(const std::string& why) {
  try {
    store_->records().note_refusal("", why, current_instant());
  } catch (const StoreError& error) {
    observer_->notice(Level::debug, error.what());
  }
  store_->release();
}

const std::string& boot_id() {
  static const std::string id = first_line("/proc/sys/kernel/random/boot_id");
  return id;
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
