#pragma once

#include "tickd/engine/engine.hpp"
#include "tickd/storage/poll_timer.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {

/// A database that this process alone serves: its lock, its store, and the pace at which it is looked at. The
/// daemon and embedding programs each put their own event loop around it.
class ServedDatabase {
 public:
  /// Creates the database if there is none. Throws Error if it is unsafe, damaged, or served already.
  ServedDatabase(const std::filesystem::path& task_file, const AccessRules& access, Nanos poll_interval,
                 Descriptor inherited_lock = {});

  [[nodiscard]] const DatabaseFiles& files() const { return files_; }
  SqliteStore& store() { return *store_; }
  PollTimer& poll_timer() { return poll_timer_; }

  /// Puts the start of service on record.
  void begin(const Host& host, Observer& observer);

  /// Steps the engine if it or a poll is due. Returns when to call again, unless an event comes first.
  SteadyTime step(Engine& engine);

  /// For a stopping engine: whether its last jobs have ended and are on record, or cannot be recorded.
  bool has_wound_down(const Engine& engine);

  void end() { note_service(true); }
  /// In place of `end`, for a reload: gives the lock, still held.
  Descriptor pass_on() {
    end();
    return lock_.release();
  }

  /// As of the last note of service, which an idle engine would not find out by itself.
  [[nodiscard]] bool can_write() const { return can_write_; }

  /// Puts on record why a reload was refused, for whoever asked for it.
  void note_refusal(const std::string& why);

 private:
  void keep_lock();
  void note_service(bool stopped);

  DatabaseFiles files_;
  InstanceLock lock_;
  std::unique_ptr<SqliteStore> store_;
  PollTimer poll_timer_;
  Observer* observer_ = nullptr;
  std::optional<Host> host_to_record_;
  SteadyTime next_service_note_;
  std::optional<SteadyTime> jobs_ended_at_;
  bool lock_lost_ = false;
  bool can_write_ = true;
};

/// Names this boot of the machine.
const std::string& boot_id();

/// Changes with each boot, and with each start of a container.
std::uint64_t boot_fingerprint();

}  // namespace tickd
