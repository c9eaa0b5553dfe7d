#pragma once

#include <memory>
#include <optional>

#include "tickd/engine/engine.hpp"
#include "tickd/storage/cluster.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {

/// The right to serve a database, as it passes from one program to the next in a reload.
struct Title {
  Descriptor lock;
  NodeIdentity node;
};

struct ServeOptions {
  AccessRules access;
  Nanos poll_interval{};
  NodeOptions node;
};

/// A database that this process serves: its store, its lock or lease, and the pace at which it is looked at.
/// The daemon and embedding programs each put their own event loop around it.
class ServedDatabase {
 public:
  /// Creates the database if there is none. Throws Error if it is unsafe, damaged, or served already.
  static std::unique_ptr<ServedDatabase> open(const std::string& location, const ServeOptions& options,
                                              Title inherited = {});
  virtual ~ServedDatabase() = default;

  virtual Database& store() = 0;
  [[nodiscard]] virtual const Clock& clock() const { return Clock::system(); }

  /// Empty outside a cluster.
  [[nodiscard]] virtual std::string node() const { return ""; }

  /// Becomes readable when there may be an edit, and then wants `read_events`. Negative if there is none.
  [[nodiscard]] virtual int descriptor() const = 0;
  virtual void read_events() = 0;

  /// Puts the start of service on record.
  void begin(const Host& host, Observer& observer);

  /// Steps the engine if it or a poll is due. Returns when to call again, unless an event comes first.
  SteadyTime step(Engine& engine);

  /// For when the engine stops scheduling for good.
  virtual void drain() {}

  /// For a stopping engine: whether its last jobs have ended and are on record, or cannot be recorded.
  bool has_wound_down(const Engine& engine);

  virtual void end() { note_service(true); }

  /// In place of `end`, for a reload.
  virtual Title pass_on() = 0;

  /// As of the last note of service, which an idle engine would not find out by itself.
  [[nodiscard]] bool can_write() const { return can_write_; }

  /// Puts on record why a reload was refused, for whoever asked for it.
  void note_refusal(const std::string& why);

 protected:
  Observer& observer() { return *observer_; }

 private:
  [[nodiscard]] virtual SteadyTime next_poll() const = 0;
  virtual void before_step(SteadyTime now) = 0;
  void note_service(bool stopped);

  Observer* observer_ = nullptr;
  std::optional<Host> host_to_record_;
  SteadyTime next_service_note_;
  std::optional<SteadyTime> jobs_ended_at_;
  bool can_write_ = true;
};

/// Names this boot of the machine.
const std::string& boot_id();

/// Changes with each boot, and with each start of a container.
std::uint64_t boot_fingerprint();

}  // namespace tickd
