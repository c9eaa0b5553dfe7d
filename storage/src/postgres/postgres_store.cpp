#include "postgres/batch_writer.hpp"
#include "postgres/edit_watch.hpp"
#include "postgres/lease.hpp"
#include "postgres/postgres.hpp"
#include "postgres/postgres_editor.hpp"
#include "postgres/progress_ahead.hpp"
#include "postgres/schema.hpp"
#include "postgres/task_table.hpp"
#include "sql/order_tables.hpp"
#include "sql/sql_database.hpp"
#include "sql/sql_records.hpp"

namespace tickd {
namespace postgres {
namespace {

/// With ?1 as the present.
constexpr std::string_view kFreshRequests = R"(
    requested_at BETWEEN as_time(?1 - 60000) AND as_time(?1 + 60000) AND NOT EXISTS (
      SELECT FROM answer
      WHERE answer.requested_at = floor(extract(epoch FROM tickd_requests.requested_at) * 1000)::bigint AND request_id = id))";
static_assert(kRequestLifetime.count() == 60000);

/// What a node and a command have in common.
template <class Base>
class PostgresDatabase : public sql::SqlDatabase<Base> {
 public:
  PostgresDatabase(const std::string& url, Connection::Role role, const std::string& node)
      : connection(url, role), tasks(connection, role == Connection::Role::node), writer_(connection, node) {
    check_schema(connection);
    read_provenance();
  }

  void release() noexcept override { connection.roll_back(); }
  [[nodiscard]] Provenance provenance() const final { return provenance_; }
  std::vector<Pause> pauses() final { return sql::read_pauses(connection); }
  HeadStart head_start(Instant due_by, std::size_t limit) final {
    return {.due = state_.due_by(due_by, limit)};
  }

  std::vector<Summons> pending_summonses(Instant time, std::size_t limit) final {
    std::vector<Summons> pending = state_.pending_summonses(limit);
    if (!has_requests) return pending;
    const auto requests =
        sql::read_requests(connection, kFreshRequests, time.time_since_epoch().count(), limit);
    has_requests = !requests.empty();
    pending.insert(pending.end(), requests.begin(), requests.end());
    return pending;
  }

  void dismiss(std::span<const Summons> summonses) final {
    this->release();
    writer_.dismiss(summonses);
  }

  std::vector<bool> commit(std::span<Decision* const> decisions) final {
    this->release();
    return writer_.commit(decisions, epoch);
  }

  Swept sweep(const Retention& retention, Instant time, std::int64_t limit) final {
    this->release();
    const std::optional<Instant> too_old =
        retention.age ? std::optional(time - *retention.age) : std::nullopt;
    sweep_.with(limit, retention.runs, retention.failures, too_old, retention.deleted_before(time)).next();
    Swept swept;
    sweep_.into(swept.deleted, swept.pass_ended);
    return swept;
  }

  /// The server answers for its own files.
  void check_integrity() final { check_schema(connection); }

  TaskEditor& editor() final { return editor_; }
  Records& records() final { return records_; }

 protected:
  void read_provenance() { provenance_ = state_.provenance().value_or(Provenance{}); }

  Connection connection;
  TaskTable tasks;
  std::int64_t epoch = -1;
  bool has_requests = true;

 private:
  sql::TaskRows& rows() final { return tasks; }
  sql::StateReader& state() final { return state_; }

  sql::StateReader state_{connection};
  sql::SqlRecords records_{connection};
  PostgresEditor editor_{connection};
  BatchWriter writer_;
  Query sweep_{connection, "SELECT * FROM sweep_runs(?, ?, ?, ?, ?)"};
  Provenance provenance_;
};

class Inspector final : public PostgresDatabase<Database> {
 public:
  explicit Inspector(const std::string& url) : PostgresDatabase(url, Connection::Role::person, "") {}

  Edits refresh(Instant /*now*/) override {
    release();
    if (!connection.is_open()) connection.open();
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK tasks IN ACCESS SHARE MODE");
    return {};
  }

  Instant now() override { return std::chrono::floor<Duration>(clock_.wall()); }

 private:
  DatabaseClock clock_{connection};
};

class Node final : public PostgresDatabase<NodeStore> {
 public:
  Node(const std::string& url, std::unique_ptr<Lease> lease)
      : PostgresDatabase(url, Connection::Role::node, lease->identity().name), lease_(std::move(lease)) {}

  Edits refresh(Instant /*now*/) override {
    release();
    lease_->check();
    if (!connection.is_open()) reconnect();
    Edits edits = watch_.look();
    lease_->note_engine_works();
    epoch = watch_.epoch();
    const bool is_unsure = edits.extent != Edits::Extent::listed;
    if (is_unsure || !edits.ids.empty()) tasks.note_edits();
    has_requests |= is_unsure || edits.has_orders;
    return edits;
  }

  void release() noexcept override {
    tasks.end_snapshot();
    ahead_.clear();
    PostgresDatabase::release();
  }

  void prefetch(std::span<const TaskId> ids) override {
    if (!ids.empty()) ahead_.read(ids, tasks.prefetch(ids));
  }

  std::optional<Progress> progress_by_key(TaskKey key) override {
    const ProgressAhead::Answer known = ahead_.by_key(key);
    return known != nullptr ? *known : PostgresDatabase::progress_by_key(key);
  }

  std::optional<Progress> progress_by_id(TaskId id) override {
    const ProgressAhead::Answer known = ahead_.by_id(id);
    return known != nullptr ? *known : PostgresDatabase::progress_by_id(id);
  }

  std::optional<Progress> progress_by_name(std::string_view name) override {
    const ProgressAhead::Answer known = ahead_.by_name(name);
    return known != nullptr ? *known : PostgresDatabase::progress_by_name(name);
  }

  Instant now() override { return std::chrono::floor<Duration>(clock().wall()); }
  [[nodiscard]] std::uint64_t tenure() const override { return lease_->tenure(); }
  [[nodiscard]] const NodeIdentity& identity() const override { return lease_->identity(); }
  [[nodiscard]] const Clock& clock() const override { return lease_->clock(); }
  [[nodiscard]] int news() const override { return lease_->news(); }
  void drain() override { lease_->drain(); }
  void leave() override { lease_->leave(); }

 private:
  void reconnect() {
    watch_.forget();
    try {
      connection.open();
      check_schema(connection);
      read_provenance();
      // A commit of the last session's may still be on its way.
      connection.execute("SELECT fence()");
    } catch (const StoreError&) {
      connection.close();
      throw;
    }
  }

  std::unique_ptr<Lease> lease_;
  EditWatch watch_{connection, lease_->identity().name};
  ProgressAhead ahead_{connection};
};

}  // namespace

std::unique_ptr<Database> inspect(const std::string& url) { return std::make_unique<Inspector>(url); }

}  // namespace postgres

std::unique_ptr<NodeStore> NodeStore::join(const std::string& url, const NodeOptions& options) {
  postgres::migrate(url);
  return std::make_unique<postgres::Node>(url, std::make_unique<postgres::Lease>(url, options));
}

}  // namespace tickd
