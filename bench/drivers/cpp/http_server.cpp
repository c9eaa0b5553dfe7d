// A keep-alive HTTP server on loopback that counts what it receives, and leaves the cores to its clients.
// Usage: bench_http_server, which prints its address and runs until it is killed.
//
//   GET /call/...  is counted, and answered with a small JSON body
//   GET /counts    gives the calls and connections so far

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace bench {
namespace {

constexpr std::string_view kEndOfRequest = "\r\n\r\n";

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::string response(std::string_view status, std::string_view body) {
  return fmt::format("HTTP/1.1 {}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}", status,
                     body.size(), body);
}

class CountingServer {
 public:
  /// Returns the port, which the kernel chooses.
  std::uint16_t listen_on_loopback() const {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    checked(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), "bind");
    checked(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    checked(listen(listener_, SOMAXCONN), "listen");
    watch(listener_);
    return ntohs(address.sin_port);
  }

  [[noreturn]] void serve() {
    std::array<epoll_event, 256> events{};
    while (true) {
      const int ready = epoll_wait(epoll_, events.data(), events.size(), -1);
      if (ready < 0 && errno == EINTR) continue;
      checked(ready, "epoll_wait");
      for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(ready))) {
        handle(event.data.fd);
      }
    }
  }

 private:
  void watch(int descriptor) const {
    epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
    checked(epoll_ctl(epoll_, EPOLL_CTL_ADD, descriptor, &event), "epoll_ctl");
  }

  void handle(int descriptor) {
    if (descriptor == listener_) {
      watch(checked(accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK), "accept4"));
      ++connections_;
    } else if (!answer_requests(descriptor)) {
      unanswered_.erase(descriptor);
      close(descriptor);
    }
  }

  /// False once the connection is over. A client reads each answer before it asks again, so one always fits.
  bool answer_requests(int client) {
    const ssize_t received = recv(client, buffer_.data(), buffer_.size(), 0);
    if (received <= 0) return received < 0 && errno == EAGAIN;
    std::string& text = unanswered_[client];
    text.append(buffer_.data(), static_cast<std::size_t>(received));
    for (auto end = text.find(kEndOfRequest); end != std::string::npos; end = text.find(kEndOfRequest)) {
      const std::string answer = answer_to(text);
      if (send(client, answer.data(), answer.size(), MSG_NOSIGNAL) != std::ssize(answer)) return false;
      text.erase(0, end + kEndOfRequest.size());
    }
    return true;
  }

  std::string answer_to(std::string_view request) {
    if (request.starts_with("GET /call/")) {
      ++calls_;
      return success_;
    }
    if (request.starts_with("GET /counts ")) {
      return response("200 OK", fmt::format(R"({{"calls": {}, "connections": {}}})", calls_, connections_));
    }
    return response("404 Not Found", "{}");
  }

  int epoll_ = checked(epoll_create1(0), "epoll_create1");
  int listener_ = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  std::string success_ = response("200 OK", R"({"ok": true})");
  std::array<char, 4096> buffer_{};
  std::unordered_map<int, std::string> unanswered_;
  std::int64_t calls_ = 0;
  std::int64_t connections_ = 0;
};

}  // namespace
}  // namespace bench

int main() {
  try {
    bench::CountingServer server;
    fmt::print(stderr, "listening on 127.0.0.1:{}\n", server.listen_on_loopback());
    server.serve();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
