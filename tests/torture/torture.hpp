#pragma once

#include <array>
#include <cstdlib>
#include <iostream>
#include <random>

#include <fmt/format.h>
#include <netinet/in.h>

#include "daemon/fixture.hpp"
#include "daemon/loopback.hpp"

namespace tickd::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

/// scripts/torture asks for the long form of each test.
inline bool is_long_form() { return std::getenv("TICKD_TORTURE") != nullptr; }
inline int quick_or_long(int quick, int at_length) { return is_long_form() ? at_length : quick; }

class TortureTest : public DaemonTest {
 protected:
  /// From 0 to `bound` - 1. The seed fixes these choices, though not the daemon's timing.
  int below(int bound) { return std::uniform_int_distribution(0, bound - 1)(random_); }

  /// Runs a command that must succeed.
  void must(const std::string& command) const {
    const Result result = run(command);
    EXPECT_EQ(result.status, 0) << command << '\n' << result.out << result.err;
  }

  void stop_daemon() {
    daemon.value().signal(SIGTERM);
    EXPECT_EQ(daemon.value().wait(), 0);
  }

  void serve_with_api(const std::string& flags, const std::string& launcher) {
    serve("--listen 127.0.0.1:0 " + flags,
          fmt::format("{} env TICKD_TOKEN={} no_proxy=127.0.0.1", launcher, kToken));
  }

  /// Sends the daemon a request, with the token. `rest` is its other headers, a blank line and the body.
  /// Returns the answer's status, or 0 if there is none.
  [[nodiscard]] int ask(const std::string& method_and_path, const std::string& rest = "\r\n") const {
    constexpr std::string_view kListening = "listening on http://127.0.0.1:";
    const std::string text = log();
    const int port = std::stoi(text.substr(text.rfind(kListening) + kListening.size()));
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(static_cast<std::uint16_t>(port)),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const Descriptor connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return 0;
    Peer peer(connection.get());
    peer.write(fmt::format("{} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {}\r\n{}",
                           method_and_path, kToken, rest));
    const std::string answer = peer.read_request();
    return answer.empty() ? 0 : std::stoi(answer.substr(answer.find(' ')));
  }

  /// Prints a measurement of the long form.
  static void report(const std::string& figures) {
    if (is_long_form()) std::cout << "figures: " << figures << '\n' << std::flush;
  }

 private:
  static constexpr const char* kToken = "0123456789abcdef0123456789abcdef";

  static std::mt19937 seeded() {
    const char* seed = std::getenv("TICKD_TEST_SEED");
    return std::mt19937(seed != nullptr ? std::stoul(seed) : 1);
  }

  std::mt19937 random_ = seeded();
};

/// The rows 1 to `count` of a table `n (i)`, for the statement that follows.
inline std::string with_numbers(int count) {
  return fmt::format("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) ", count);
}

}  // namespace tickd::test
