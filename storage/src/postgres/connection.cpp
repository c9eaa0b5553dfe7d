#include "postgres/connection.hpp"

#include <array>

#include <fmt/format.h>
#include <poll.h>

#include "postgres/postgres.hpp"
#include "postgres/statement.hpp"
#include "tickd/text.hpp"

namespace tickd::postgres {
namespace {

constexpr int kOldestServer = 140000;

/// A node's thread is held up for no longer than this.
constexpr int kNodePatienceMs = 4000;

// The isolation level and durability that the engine relies on, whatever the server's defaults are.
constexpr const char* kSetUp = R"(
    SET default_transaction_isolation = 'read committed'; SET jit = off; SET lock_timeout = '10s';
    SELECT set_config('search_path', 'tickd_state, ' || current_setting('search_path'), false),
           set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);)";

// A node's statements all go by key, and their plans must suit a table that has since grown a thousandfold.
constexpr const char* kSetUpNode = R"(
    SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '3s'; SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;)";

std::string_view first_line(std::string_view text) { return trim(text.substr(0, text.find('\n'))); }

}  // namespace

Connection::Connection(std::string url, Role role)
    : url_(std::move(url)), name_(without_secrets(url_)), role_(role) {
  open();
}

void Connection::open() {
  const bool is_node = role_ == Role::node;
  // What comes before the URL is a default.
  const std::vector<std::pair<const char*, const char*>> parameters{
      {"connect_timeout", is_node ? "2" : "10"},
      {"target_session_attrs", is_node ? "read-write" : ""},
      {"keepalives_idle", "10"},
      {"keepalives_interval", "5"},
      {"tcp_user_timeout", "30000"},
      {"fallback_application_name", "tickd"},
      {"dbname", url_.c_str()},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : parameters) {
    keys.push_back(key);
    values.push_back(value);
  }
  handle_.reset(pq().connectdbParams(keys.data(), values.data(), 1));
  prepared_.clear();
  if (pq().status(handle_.get()) != CONNECTION_OK) lose(pq().errorMessage(handle_.get()));
  pq().setnonblocking(handle(), 1);
  pq().setNoticeProcessor(handle(), [](void* /*unused*/, const char* /*message*/) {}, nullptr);
  check_server();
  try {
    execute(std::string(kSetUp) + (is_node ? kSetUpNode : ""));
  } catch (const StoreError&) {
    close();
    throw;
  }
}

void Connection::check_server() {
  if (pq().serverVersion(handle()) < kOldestServer) lose("tickd needs PostgreSQL 14 or later");
  const char* encoding = pq().parameterStatus(handle(), "server_encoding");
  if (encoding != nullptr && std::string_view(encoding) != "UTF8")
    lose("its encoding is not UTF8; make one with createdb -E UTF8 -T template0");
}

PGconn* Connection::handle() const {
  if (!handle_) throw StoreError(name_ + ": the connection has been lost");
  return handle_.get();
}

void Connection::lose(std::string_view why) {
  const std::string message = fmt::format("{}: {}", name_, first_line(why));
  close();
  throw StoreError(message);
}

void Connection::fail(const PGresult& result) const {
  const std::string_view state = pq().resultErrorField(&result, PG_DIAG_SQLSTATE);
  const std::string cause = pq().resultErrorField(&result, PG_DIAG_MESSAGE_PRIMARY);
  if (state.starts_with("22") || state.starts_with("23") || state == "P0001") throw sql::Refusal(cause);
  const std::string message = fmt::format("{}: {}", name_, cause);
  if (state == "55P03" || state == "42P01") throw TableUnavailable(message, state == "55P03");
  if (state == "XX001" || state == "XX002") throw StoreDamaged(message);
  throw StoreError(message);
}

void Connection::await(short events) {
  pollfd source{.fd = socket(), .events = events};
  if (poll(&source, 1, role_ == Role::node ? kNodePatienceMs : -1) == 0) lose("the server does not answer");
  if (pq().consumeInput(handle()) == 0) lose(pq().errorMessage(handle()));
}

/// Waits for all that a request gives, and returns the last.
Connection::Result Connection::finish(int sent) {
  int unsent = sent == 0 ? -1 : pq().flush(handle());
  for (; unsent > 0; unsent = pq().flush(handle())) await(POLLIN | POLLOUT);
  if (unsent < 0) lose(pq().errorMessage(handle()));
  Result last(nullptr, pq().clear);
  while (true) {
    while (pq().isBusy(handle()) != 0) await(POLLIN);
    PGresult* next = pq().getResult(handle());
    if (next == nullptr) break;
    last.reset(next);
  }
  if (pq().status(handle()) != CONNECTION_OK || !last) lose(pq().errorMessage(handle()));
  if (pq().resultStatus(last.get()) != PGRES_FATAL_ERROR) return last;
  if (pq().resultErrorField(last.get(), PG_DIAG_SQLSTATE) == nullptr) lose(pq().errorMessage(handle()));
  fail(*last);
}

void Connection::execute(const std::string& text) {
  const Result result = finish(pq().sendQuery(handle(), text.c_str()));
  // That is how the server answers a COMMIT after an error.
  if (text == "COMMIT" && pq().cmdStatus(result.get()) != text)
    throw StoreError(name_ + ": the transaction was rolled back");
}

Connection::Result Connection::call(const std::string& text, std::span<const Oid> types,
                                    std::span<const char* const> values) {
  constexpr int kBinary = 1;
  const int count = static_cast<int>(values.size());
  auto statement = prepared_.find(text);
  if (statement == prepared_.end()) {
    const std::string label = fmt::format("s{}", prepared_.size());
    finish(pq().sendPrepare(handle(), label.c_str(), text.c_str(), count, types.data()));
    statement = prepared_.emplace(text, label).first;
  }
  return finish(pq().sendQueryPrepared(handle(), statement->second.c_str(), count, values.data(), nullptr,
                                       nullptr, kBinary));
}

std::unique_ptr<sql::Statement> Connection::prepare(const std::string& text) {
  return make_statement(*this, text);
}

void Connection::roll_back() noexcept {
  try {
    if (is_open() && pq().transactionStatus(handle()) != PQTRANS_IDLE) execute("ROLLBACK");
  } catch (const std::exception&) {
    close();
  }
}

bool Connection::has_table(std::string_view table) {
  return Query(*this, "SELECT to_regclass(?) IS NOT NULL").with(table).first<bool>().value();
}

bool Connection::was_notified() {
  if (pq().consumeInput(handle()) == 0) lose(pq().errorMessage(handle()));
  bool notified = false;
  for (PGnotify* note = nullptr; (note = pq().notifies(handle())) != nullptr; notified = true)
    pq().freemem(note);
  return notified;
}

WallTime Connection::read_clock() {
  Query query(*this, "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint");
  return WallTime{query.with().first<std::chrono::microseconds>().value()};
}

}  // namespace tickd::postgres
