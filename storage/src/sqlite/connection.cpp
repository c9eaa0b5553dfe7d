#include "sqlite/connection.hpp"

#include <thread>

#include <fmt/core.h>

#include "tickd/descriptor.hpp"
#include "tickd/engine/store.hpp"
#include "tickd/storage/files.hpp"

namespace tickd::sqlite {
namespace {

using namespace std::chrono_literals;

constexpr Duration kWaitWhileOpening = 5s;

SQLite::Database open_database(const std::string& path) {
  try {
    return {path, SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX | SQLite::OPEN_URI,
            static_cast<int>(kWaitWhileOpening.count())};
  } catch (const SQLite::Exception& error) {
    throw StoreError(fmt::format("cannot open {}: {}", path,
                                 access(path.c_str(), R_OK) != 0 ? errno_text() : error.what()));
  }
}

/// Only one thread uses a connection, so its columns can be read as unprotected values.
class Statement final : public sql::Statement {
 public:
  Statement(Connection& connection, const std::string& text) : connection_(connection) {
    check(sqlite3_prepare_v2(connection.handle(), text.c_str(), -1, &handle_, nullptr));
  }

  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() override { sqlite3_finalize(handle_); }

  void add_null() override { check(sqlite3_bind_null(handle_, ++parameter_)); }
  void add_number(std::int64_t number) override { check(sqlite3_bind_int64(handle_, ++parameter_, number)); }

  void add_text(std::string_view text) override {
    check(sqlite3_bind_text64(handle_, ++parameter_, text.empty() ? "" : text.data(), text.size(),
                              SQLITE_STATIC, SQLITE_UTF8));
  }

  void add_blob(std::string_view bytes) override {
    check(sqlite3_bind_blob64(handle_, ++parameter_, bytes.data(), bytes.size(), SQLITE_STATIC));
  }

  void rewind() override {
    sqlite3_reset(handle_);
    parameter_ = 0;
  }

  bool next() override {
    const int code = sqlite3_step(handle_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.fail();
    return code == SQLITE_ROW;
  }

  std::optional<std::int64_t> number(int column) override {
    sqlite3_value* value = sqlite3_column_value(handle_, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? std::nullopt
                                                    : std::optional<std::int64_t>(sqlite3_value_int64(value));
  }

  std::optional<std::string_view> text(int column) override {
    return text_of(sqlite3_column_value(handle_, column));
  }

 private:
  void check(int code) const {
    if (code != SQLITE_OK) connection_.fail();
  }

  Connection& connection_;
  sqlite3_stmt* handle_ = nullptr;
  int parameter_ = 0;
};

}  // namespace

Connection::Connection(const std::string& path) : database_(open_database(path)) {}

std::unique_ptr<sql::Statement> Connection::prepare(const std::string& text) {
  return std::make_unique<Statement>(*this, text);
}

void Connection::fail() const {
  const int code = sqlite3_errcode(handle());
  if (code == SQLITE_CONSTRAINT) throw sql::Refusal(sqlite3_errmsg(handle()));
  std::string message = fmt::format("{}: {}", path(), sqlite3_errmsg(handle()));
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT) throw StoreDamaged(message);
  if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) {
    message += " (the file, its -wal and -shm, and their folder must all be writable)";
  } else if (const int cause = sqlite3_system_errno(handle()); code == SQLITE_IOERR && cause != 0) {
    message += fmt::format(" ({})", errno_text(cause));
  }
  throw StoreError(message);
}

void Connection::execute(const std::string& text) {
  if (database_.tryExec(text) != SQLITE_OK) fail();
}

void Connection::use_wal() {
  // This pragma does not wait for locks as other statements do.
  const auto give_up_at = std::chrono::steady_clock::now() + kWaitWhileOpening;
  while (database_.tryExec("PRAGMA journal_mode = WAL") == SQLITE_BUSY &&
         std::chrono::steady_clock::now() < give_up_at) {
    std::this_thread::sleep_for(10ms);
  }
  if (Query(*this, "PRAGMA journal_mode = WAL").with().first<std::string>() != "wal") {
    throw StoreError(fmt::format("{}: cannot use WAL mode; put the database on a local file system", path()));
  }
}

void Connection::check_integrity() {
  if (Query(*this, "PRAGMA quick_check(1)").with().first<std::string>() != "ok") {
    throw StoreDamaged(fmt::format("{}: {}", path(), sqlite3_errstr(SQLITE_CORRUPT)));
  }
}

bool Connection::has_table(std::string_view table) {
  return Query(*this, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE")
      .with(table)
      .next();
}

void Connection::copy_to(const std::string& path) {
  roll_back();
  try {
    create_private_file(path);
  } catch (const Error& problem) {
    throw StoreError(problem.what());
  }
  Query(*this, "VACUUM INTO ?").with(std::string_view(path)).run();
}

void Connection::roll_back() noexcept {
  for (sqlite3_stmt* open = sqlite3_next_stmt(handle(), nullptr); open != nullptr;
       open = sqlite3_next_stmt(handle(), open)) {
    if (sqlite3_stmt_busy(open) != 0) sqlite3_reset(open);
  }
  if (in_transaction()) database_.tryExec("ROLLBACK");
}

void Connection::leave_wal_on_close() const {
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

}  // namespace tickd::sqlite
