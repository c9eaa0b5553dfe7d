#pragma once

#include <memory>
#include <optional>

#include <fmt/format.h>

#include "daemon/process.hpp"
#include "support/sandbox.hpp"

struct pg_conn;  // NOLINT(readability-identifier-naming): libpq's name.

namespace tickd::test {

/// A server of the test's own, with an empty database. It listens on a socket in its folder.
class PostgresServer {
 public:
  static constexpr const char* kPassword = "sesame-4711";

  /// `launcher` puts it in a network namespace, where it also listens on every address.
  explicit PostgresServer(std::string launcher = "");
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer() { crash(); }

  void start();

  /// With no checkpoint, so that the next start recovers from the log.
  void crash();

  [[nodiscard]] std::string url(const std::string& host = "") const;

 private:
  TempFolder folder_;
  std::string launcher_;
  std::optional<Process> process_;
};

/// A user's own session. It reads as SqlClient does.
class PostgresClient {
 public:
  explicit PostgresClient(const std::string& url);

  Rows operator()(const std::string& sql) const;
  void copy_in(const std::string& statement, const std::string& lines) const;

 private:
  std::shared_ptr<pg_conn> connection_;
};

}  // namespace tickd::test
