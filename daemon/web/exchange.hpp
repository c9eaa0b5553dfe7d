#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tickd::web {

struct Request {
  std::string method;
  std::vector<std::string> path;  ///< Its segments, decoded.
  std::map<std::string, std::string, std::less<>> query;
  std::string authorization;
  std::string if_match;
  std::string body;
};

struct Response {
  unsigned status = 200;
  std::string body;
  std::string_view type = "application/json";
  std::vector<std::pair<std::string_view, std::string>> headers;
};

/// As `{"error": {"message": ..., "field": ...}}`.
Response error_response(unsigned status, std::string_view message, std::string_view field = "");

/// Fills in `path` and `query`. False if the target is malformed.
bool read_target(std::string_view target, Request& request);

/// What a Listener serves.
class Site {
 public:
  virtual ~Site() = default;

  /// Answers what takes no time, before any body is read. It is called on the network's thread.
  virtual std::optional<Response> answer_at_once(const Request& request) = 0;
  /// Answers the rest, on any thread.
  virtual Response answer(const Request& request) = 0;
};

}  // namespace tickd::web
