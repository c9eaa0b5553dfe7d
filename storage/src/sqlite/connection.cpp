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

}  // namespace

Connection::Connection(const std::string& path) : database_(open_database(path)) {}

void Connection::fail() const {
  const int code = sqlite3_errcode(handle());
  std::string message = fmt::format("{}: {}", path(), sqlite3_errmsg(handle()));
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT) throw StoreDamaged(message);
  if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) {
    message += " (the file, its -wal and -shm, and their folder must all be writable)";
  } else if (const int cause = sqlite3_system_errno(handle()); code == SQLITE_IOERR && cause != 0) {
    message += fmt::format(" ({})", errno_text(cause));
  }
  throw StoreError(message);
}

void Connection::execute(const std::string& sql) {
  if (database_.tryExec(sql) != SQLITE_OK) fail();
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

bool Connection::has_table(const char* name) {
  return Query(*this, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE")
      .with(std::string_view(name))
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

void Query::restart() {
  if (!statement_) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.handle(), sql_.c_str(), -1, &prepared, nullptr));
    statement_.reset(prepared);
  }
  finish();
  parameter_ = 0;
}

bool Query::next() {
  column_ = 0;
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.fail();
  return code == SQLITE_ROW;
}

void Query::bind(std::string_view text) {
  check(sqlite3_bind_text64(statement_.get(), ++parameter_, text.empty() ? "" : text.data(), text.size(),
                            SQLITE_STATIC, SQLITE_UTF8));
}

void Query::bind(Blob blob) {
  check(sqlite3_bind_blob64(statement_.get(), ++parameter_, blob.bytes.data(), blob.bytes.size(),
                            SQLITE_STATIC));
}

}  // namespace tickd::sqlite
