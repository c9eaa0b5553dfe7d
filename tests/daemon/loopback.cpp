#include "daemon/loopback.hpp"

#include <array>

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "tickd/error.hpp"

namespace tickd::test {

bool Peer::read_more() {
  std::array<char, 65536> bytes{};
  const ssize_t size = recv(socket_, bytes.data(), bytes.size(), 0);
  if (size > 0) buffer_.append(bytes.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::string Peer::read_until(std::string_view end) {
  while (buffer_.find(end) == std::string::npos) {
    if (!read_more()) return "";
  }
  std::string text = buffer_.substr(0, buffer_.find(end) + end.size());
  buffer_.erase(0, text.size());
  return text;
}

std::string Peer::read_request() {
  constexpr std::string_view kLength = "Content-Length: ";
  std::string request = read_until("\r\n\r\n");
  const std::size_t at = request.find(kLength);
  const std::size_t length = at == std::string::npos ? 0 : std::stoul(request.substr(at + kLength.size()));
  while (buffer_.size() < length && read_more()) {
  }
  request += buffer_.substr(0, length);
  buffer_.erase(0, length);
  return request;
}

bool Peer::write(std::string_view bytes) const {
  return send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void Peer::respond(int status, const std::string& body, const std::string& headers) const {
  write(fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body));
}

void Peer::abort() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

LoopbackServer::LoopbackServer(std::function<void(Peer&)> converse)
    : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw Error("cannot listen: " + errno_text());
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this, converse = std::move(converse)] { accept_all(converse); });
}

void LoopbackServer::accept_all(const std::function<void(Peer&)>& converse) {
  for (int accepted = 0; (accepted = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const std::scoped_lock lock(mutex_);
    threads_.emplace_back([this, converse, socket = &sockets_.emplace_back(accepted)] {
      Peer peer(socket->get());
      converse(peer);
      const std::scoped_lock closing(mutex_);
      *socket = {};
    });
  }
}

LoopbackServer::~LoopbackServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_ = {};
  const std::scoped_lock lock(mutex_);
  for (const Descriptor& socket : sockets_) shutdown(socket.get(), SHUT_RDWR);
}

std::size_t LoopbackServer::connections() const {
  const std::scoped_lock lock(mutex_);
  return sockets_.size();
}

HttpServer::HttpServer(const Answer& answer)
    : server_([this, answer](Peer& peer) {
        for (std::string request; !(request = peer.read_request()).empty();) {
          {
            const std::scoped_lock lock(mutex_);
            requests_.push_back(request);
          }
          if (!answer(peer, request)) return;
        }
      }) {}

HttpServer::HttpServer(int status, const std::string& body, const std::string& headers)
    : HttpServer([=](Peer& peer, const std::string& /*request*/) {
        peer.respond(status, body, headers);
        return true;
      }) {}

std::vector<std::string> HttpServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

}  // namespace tickd::test
