#include "postgres/lease.hpp"

#include <array>
#include <climits>
#include <random>

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

namespace tickd::postgres {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBetweenRenewals = 1s;
constexpr Duration kBetweenTries = 200ms;
constexpr Duration kBetweenTidyings = 60s;

/// How long before the lease's end the engine stops its jobs, and how long before it they must be gone.
constexpr Duration kStopMargin = 2s;
constexpr Duration kKillMargin = 1s;

SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

Descriptor make_event() {
  Descriptor event(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event) throw Error("cannot create an event descriptor: " + errno_text());
  return event;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

}  // namespace

Lease::Lease(const std::string& url, NodeOptions options)
    : options_(std::move(options)),
      connection_(url, Connection::Role::node),
      news_(make_event()),
      alarm_(make_event()) {
  connection_.execute("LISTEN tickd");
  std::random_device random;
  if (options_.identity.token == 0)
    options_.identity.token = std::uniform_int_distribution<std::int64_t>(1)(random);
  take_name();
  note_engine_works();
  thread_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
}

void Lease::take_name() {
  const std::string given = options_.identity.name;
  const std::string first = given.empty() ? host_name() : given;
  for (int number = 1; !take(number == 1 ? first : fmt::format("{}-{}", first, number)); ++number) {
    if (!given.empty())
      throw Error(fmt::format("node: another tickd called {} is serving {}", given, connection_.name()));
  }
}

/// Waits out the lease of a predecessor that has died. False if the name's holder is alive.
bool Lease::take(const std::string& name) {
  options_.identity.name = name;
  const std::optional<Instant> first = try_to_join();
  std::optional<Instant> held_until = first;
  for (; held_until && held_until == first; held_until = try_to_join())
    std::this_thread::sleep_for(kBetweenTries);
  return !held_until;
}

/// Nothing if it has joined; else the end of the lease of the daemon that has its name.
std::optional<Instant> Lease::try_to_join() {
  const SteadyTime sent_at = steady_now();
  const auto held_until = Query(connection_, "SELECT join_roster(?, ?, ?, ?, ?, ?, ?)")
                              .with(identity().name, identity().token, options_.lease, options_.labels,
                                    options_.zone, getpid(), pid_space())
                              .first<Instant>();
  if (!held_until) extend(sent_at);
  has_drained_ = false;
  return held_until;
}

void Lease::extend(SteadyTime sent_at) {
  if (steady_now() >= held_until_.load()) ++tenure_;
  options_.on_deadline(sent_at + options_.lease - kKillMargin);
  held_until_ = sent_at + options_.lease - kStopMargin;
}

std::uint64_t Lease::tenure() const { return steady_now() < held_until_.load() ? tenure_.load() : 0; }

void Lease::check() const {
  const std::scoped_lock lock(mutex_);
  if (!trouble_.empty()) throw StoreError(trouble_);
}

void Lease::set_trouble(std::string trouble) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(trouble_, std::move(trouble)) != trouble_) eventfd_write(news_.get(), 1);
}

void Lease::drain() {
  wants_to_drain_ = true;
  eventfd_write(alarm_.get(), 1);
}

void Lease::leave() {
  thread_ = {};
  Query(connection_, "SELECT leave_roster(?, ?)").with(identity().name, identity().token).run();
}

void Lease::keep(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { eventfd_write(alarm_.get(), 1); });
  while (!stop.stop_requested()) {
    try {
      const SteadyTime next = steady_now() + kBetweenRenewals;
      tick();
      set_trouble("");
      listen_until(next);
    } catch (const StoreError& error) {
      set_trouble(error.what());
      connection_.close();
      listen_until(steady_now() + kBetweenTries);
    }
  }
}

void Lease::tick() {
  if (!connection_.is_open()) {
    others_.clear();      // They may have been out of touch for the same reason,
    note_engine_works();  // and so may the engine.
    connection_.open();
    connection_.execute("LISTEN tickd");
  }
  clock_.set_by(connection_);
  if (!renew()) {
    held_until_ = SteadyTime{};
    options_.on_deadline(steady_now());
    if (try_to_join()) throw StoreError("another tickd has taken the node name " + identity().name);
  }
  if (const bool drains = wants_to_drain_ || steady_now() - engine_worked_at_.load() > options_.lease;
      drains != has_drained_) {
    Query(connection_, "SELECT drain(?, ?, ?)").with(identity().name, identity().token, drains).run();
    has_drained_ = drains;
  }
  evict_the_silent();
  if (steady_now() >= next_tidying_) tidy_up();
}

/// False if it has been evicted.
bool Lease::renew() {
  const SteadyTime sent_at = steady_now();
  const bool renewed =
      Query(connection_,
            "UPDATE node SET lease_until = now_ms() + lease WHERE name = ? AND token = ? RETURNING 1")
          .with(identity().name, identity().token)
          .next();
  if (renewed) extend(sent_at);
  return renewed;
}

/// A lease must have run out by the database's clock, and have stood still for as long by ours. So neither a
/// step of that clock nor an outage of the database's ends one early.
void Lease::evict_the_silent() {
  std::map<std::string, Sighting> seen;
  Query query(connection_, "SELECT name, lease_until, lease FROM node WHERE name <> ?");
  for (query.with(identity().name); query.next();) {
    const auto name = query.take<std::string>();
    Sighting sighting{.lease_until = query.take<Instant>(), .since = steady_now()};
    if (const auto before = others_.find(name);
        before != others_.end() && before->second.lease_until == sighting.lease_until)
      sighting = before->second;
    seen[name] = sighting;
    if (steady_now() - sighting.since >= query.take<Duration>() - kKillMargin)
      Query(connection_, "SELECT evict(?, ?)").with(name, sighting.lease_until).run();
  }
  others_ = std::move(seen);
}

void Lease::tidy_up() {
  next_tidying_ = steady_now() + kBetweenTidyings;
  const std::string before = std::exchange(
      old_snapshot_,
      Query(connection_, "SELECT pg_current_snapshot()::text").with().first<std::string>().value());
  try {
    if (!before.empty())
      connection_.execute(fmt::format("SET LOCAL lock_timeout = '100ms'; SELECT tidy_up('{}')", before));
  } catch (const TableUnavailable&) {  // NOLINT(bugprone-empty-catch): it is tried again.
  }
}

/// The alarm ends it early.
void Lease::listen_until(SteadyTime deadline) {
  for (eventfd_t count = 0; steady_now() < deadline && eventfd_read(alarm_.get(), &count) != 0;) {
    if (connection_.is_open() && connection_.was_notified()) eventfd_write(news_.get(), 1);
    std::array<pollfd, 2> sources{
        {{.fd = alarm_.get(), .events = POLLIN}, {.fd = connection_.socket(), .events = POLLIN}}};
    const Duration wait = std::max(0ms, std::chrono::ceil<Duration>(deadline - steady_now()));
    poll(sources.data(), sources.size(), static_cast<int>(wait.count()));
  }
}

}  // namespace tickd::postgres
