#pragma once

#include <map>
#include <span>

#include "postgres/libpq.hpp"
#include "sql/query.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd::postgres {

using sql::Query;
using sql::TextOrNull;

/// A table is locked by another session, or is not there.
class TableUnavailable : public StoreError {
 public:
  TableUnavailable(const std::string& what, bool locked) : StoreError(what), is_locked(locked) {}

  bool is_locked;
};

/// One session. After the server has gone, or been silent for too long, every call throws until `open`.
class Connection final : public sql::Connection {
 public:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  enum class Role : std::uint8_t {
    person,  ///< Waits for as long as the server can be reached.
    node,    ///< Gives up soon, and so does the server on it.
  };

  /// Throws Error.
  Connection(std::string url, Role role);

  void open();
  void close() noexcept { handle_.reset(); }
  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }

  std::unique_ptr<sql::Statement> prepare(const std::string& text) override;
  void execute(const std::string& text) override;
  void begin_writing() override { execute("BEGIN"); }
  void roll_back() noexcept override;
  bool has_table(std::string_view table) override;
  [[nodiscard]] const std::string& name() const override { return name_; }

  /// `text` has PostgreSQL's own parameters. It is prepared once in a session, with the types of that call.
  Result call(const std::string& text, std::span<const Oid> types, std::span<const char* const> values);

  /// Negative while it is closed.
  [[nodiscard]] int socket() const { return pq().socket(handle_.get()); }

  /// Whether a NOTIFY has come since the last call.
  bool was_notified();

  /// The server's clock.
  WallTime read_clock();

 private:
  [[nodiscard]] PGconn* handle() const;
  void check_server();
  void await(short events);
  Result finish(int sent);
  [[noreturn]] void fail(const PGresult& result) const;
  [[noreturn]] void lose(std::string_view why);

  std::string url_;
  std::string name_;
  Role role_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, pq().finish};
  std::map<std::string, std::string> prepared_;  // Names by text.
};

}  // namespace tickd::postgres
