#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tickd/descriptor.hpp"

namespace tickd::test {

/// A server's end of a connection.
class Peer {
 public:
  explicit Peer(int socket) : socket_(socket) {}

  /// Up to and with `end`. Empty if the client has gone.
  std::string read_until(std::string_view end);
  std::string read_request();
  bool write(std::string_view bytes) const;
  void respond(int status, const std::string& body = "", const std::string& headers = "") const;
  /// Makes the close that follows a reset.
  void abort() const;

 private:
  bool read_more();

  int socket_;
  std::string buffer_;
};

/// Listens on a free port of 127.0.0.1, with a thread for each connection.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::function<void(Peer&)> converse);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::size_t connections() const;

 private:
  void accept_all(const std::function<void(Peer&)>& converse);

  Descriptor listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::list<Descriptor> sockets_;
  std::vector<std::jthread> threads_;
  std::jthread acceptor_;
};

/// Keeps every request, and answers it with a function. The connection closes when that returns false.
class HttpServer {
 public:
  using Answer = std::function<bool(Peer&, const std::string& request)>;

  explicit HttpServer(const Answer& answer);
  explicit HttpServer(int status, const std::string& body = "", const std::string& headers = "");

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(server_.port()); }
  [[nodiscard]] std::string url(const std::string& path = "/") const { return "http://" + address() + path; }
  [[nodiscard]] std::size_t connections() const { return server_.connections(); }
  [[nodiscard]] std::vector<std::string> requests() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  LoopbackServer server_;
};

}  // namespace tickd::test
