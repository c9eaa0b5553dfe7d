#include "cluster/postgres.hpp"

#include <csignal>

#include <libpq-fe.h>

namespace tickd::test {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// The server refuses to be root, even in a user namespace.
std::string as_owner(bool in_namespace) {
  if (geteuid() == 0) return "setpriv --reuid postgres --regid postgres --clear-groups --pdeathsig QUIT";
  return in_namespace ? "unshare --map-user 1 --map-group 1 setpriv --pdeathsig QUIT"
                      : "setpriv --pdeathsig QUIT";
}

}  // namespace

PostgresServer::PostgresServer(std::string launcher) : launcher_(std::move(launcher)) {
  write_file(folder_ / "password", kPassword);
  const std::string command =
      fmt::format("cd {0} && {1} {2} " POSTGRES_FOLDER
                  "/initdb -NU tickd -A password --pwfile password --no-locale -E UTF8 data >log && "
                  "echo 'host all all 192.0.2.0/24 password' >>data/pg_hba.conf",
                  folder_.path().string(), geteuid() == 0 ? "chown -R postgres . &&" : "", as_owner(false));
  if (Process(command).wait() != 0) throw Error("initdb failed");
  start();
}

void PostgresServer::start() {
  process_.emplace(fmt::format(
      "cd {0} && exec {1} {2} " POSTGRES_FOLDER "/postgres -FD data -k {0} -h '{3}' -B 16MB 2>>log",
      folder_.path().string(), launcher_, as_owner(!launcher_.empty()), launcher_.empty() ? "" : "*"));
  if (!eventually([&] { return PQping(url().c_str()) == PQPING_OK; }))
    throw Error("the server did not start: " + read_file(folder_ / "log"));
}

void PostgresServer::crash() {
  if (!process_) return;
  process_->signal(SIGQUIT);
  process_->wait();
  process_.reset();
}

std::string PostgresServer::url(const std::string& host) const {
  return fmt::format("postgresql://tickd:{}@{}/postgres{}", kPassword, host,
                     host.empty() ? "?host=" + folder_.path().string() : "");
}

PostgresClient::PostgresClient(const std::string& url) : connection_(PQconnectdb(url.c_str()), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) throw Error(PQerrorMessage(connection_.get()));
}

Rows PostgresClient::operator()(const std::string& sql) const {
  const Result result(PQexec(connection_.get(), sql.c_str()), PQclear);
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    const char* cause = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
    throw Error(cause != nullptr ? cause : PQerrorMessage(connection_.get()));
  }
  Rows rows(static_cast<std::size_t>(PQntuples(result.get())));
  for (int row = 0; std::string & text : rows) {
    for (int column = 0; column < PQnfields(result.get()); ++column)
      text.append(column == 0 ? "" : "|").append(PQgetvalue(result.get(), row, column));
    ++row;
  }
  return rows;
}

void PostgresClient::copy_in(const std::string& statement, const std::string& lines) const {
  (*this)(statement);
  PQputCopyData(connection_.get(), lines.data(), static_cast<int>(lines.size()));
  PQputCopyEnd(connection_.get(), nullptr);
  const Result result(PQgetResult(connection_.get()), PQclear);
  if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) throw Error(PQerrorMessage(connection_.get()));
}

}  // namespace tickd::test
