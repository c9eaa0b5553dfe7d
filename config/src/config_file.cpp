#include "config_file.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tickd/text.hpp"
#include "tickd/text_file.hpp"

namespace tickd {
namespace {

using Json = nlohmann::json;

void check_key(const std::string& key) {
  std::vector<std::string_view> keys;
  for (const SettingInfo& setting : all_settings()) keys.push_back(setting.key);
  if (std::ranges::find(keys, key) != keys.end()) return;
  const std::optional<std::string_view> match = closest_match(key, keys);
  throw InvalidValue(fmt::format(
      "unknown key {}; {}", quote(key),
      match ? fmt::format("did you mean {}?", quote(*match)) : "tickd serve --help lists the settings"));
}

Json parse_object(const std::string& text) {
  std::set<std::string> seen;
  std::string key;
  const auto check = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth == 0 && event != Json::parse_event_t::object_start &&
        event != Json::parse_event_t::object_end) {
      throw InvalidValue(R"(must hold one JSON object, such as {"max_running": 16})");
    }
    if (event == Json::parse_event_t::key) {
      key = value.get<std::string>();
      check_key(key);
      if (!seen.insert(key).second) throw InvalidValue(fmt::format("{} is set twice", key));
    } else if (depth > 0 && event != Json::parse_event_t::value) {
      throw InvalidValue(fmt::format("{}: must be a string, a number, true or false", key));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InvalidValue(
        std::string(message.substr(message.find(' ') + 1)));  // Without the library's error id.
  }
}

}  // namespace

NamedValues read_config_file(const std::filesystem::path& path) {
  try {
    const std::string text = read_text_file(path, 1);
    NamedValues values;
    if (trim(text).empty() && !is_regular_file(path)) return values;  // As for /dev/null.
    // It may have been cut short, and the defaults would mean another database.
    if (trim(text).empty()) throw InvalidValue("is empty; write {} for the default settings");
    const Json object = parse_object(text);
    for (const auto& [key, value] : object.items()) {
      if (!value.is_null()) values[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return values;
  } catch (const InvalidValue& error) {
    throw Error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace tickd
