#pragma once

#include <optional>
#include <utility>

#include "tickd/escape.hpp"
#include "tickd/schedule/time.hpp"

namespace tickd {

/// Appends one JSON object to a string, member by member. Logs and listings write too many to build a tree
/// for each.
class JsonObject {
 public:
  explicit JsonObject(std::string& out) : out_(out) { out_ += '{'; }
  JsonObject(const JsonObject&) = delete;
  JsonObject& operator=(const JsonObject&) = delete;
  ~JsonObject() { out_ += '}'; }

  /// Starts a member, and gives the string to append its value to.
  std::string& key(std::string_view name) {
    if (!std::exchange(empty_, false)) out_ += ',';
    append_json_string(out_, name);
    return out_ += ':';
  }

  /// Empty text is null.
  void add(std::string_view name, std::string_view text) {
    std::string& out = key(name);
    text.empty() ? void(out += "null") : append_json_string(out, text);
  }

  void add(std::string_view name, std::int64_t number) { key(name) += std::to_string(number); }

  void add_boolean(std::string_view name, bool value) { key(name) += value ? "true" : "false"; }

  void add(std::string_view name, Instant instant) {
    append_time(key(name) += '"', instant);
    out_ += '"';
  }

  template <class T>
  void add(std::string_view name, const std::optional<T>& value) {
    value ? add(name, *value) : void(key(name) += "null");
  }

 private:
  std::string& out_;
  bool empty_ = true;
};

}  // namespace tickd
