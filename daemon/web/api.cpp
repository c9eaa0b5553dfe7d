#include "web/api.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "files/task_json.hpp"

namespace tickd::web {
namespace {

struct Route {
  std::string_view method;
  std::string_view path;        ///< After /api/; `*` is any one segment.
  std::string_view parameters;  ///< Beside `zone`.
  Response (*answer)(ApiCall&);
};

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "status", "", get_status},
    {"GET", "columns", "", list_columns},
    {"GET", "timeline", "q,tag,state,after,limit,minutes", get_timeline},
    {"GET", "tasks", "q,tag,state,after,limit", list_tasks},
    {"POST", "tasks", "dry_run", create_task},
    {"GET", "tasks/*", "", get_task},
    {"PATCH", "tasks/*", "dry_run", change_task},
    {"DELETE", "tasks/*", "", delete_task},
    {"POST", "tasks/*/run", "", run_task},
    {"POST", "tasks/*/kill", "", kill_task},
    {"POST", "tasks/*/pause", "", pause_some},
    {"POST", "tasks/*/resume", "", resume_task},
    {"POST", "pauses", "", pause_some},
    {"DELETE", "pauses/*", "", delete_pause},
    {"GET", "runs", "task,failed,after,limit", list_runs},
    {"GET", "runs/*", "seen", get_run},
});

bool leads_to(const Request& request, const Route& route) {
  return std::ranges::equal(
      std::span(request.path).subspan(1), split_list(route.path, '/'),
      [](std::string_view given, std::string_view wanted) { return wanted == "*" || given == wanted; });
}

/// A misspelt filter must not read as no filter.
void check_parameters(const Request& request, const Route& route) {
  const std::vector<std::string_view> known = split_list(route.parameters);
  for (const auto& [name, value] : request.query) {
    if (name != "zone" && std::ranges::count(known, name) == 0)
      throw Refusal(
          400, fmt::format("there is no parameter {} here{}", quote(name), did_you_mean(name, known)), name);
  }
}

Response route(const Request& request, Role role, const std::function<Catalog()>& open) {
  std::string allowed;
  for (const Route& route : kRoutes) {
    if (!leads_to(request, route)) continue;
    allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ", route.method);
    if (route.method != request.method) continue;
    if (role != Role::editor && request.method != "GET") throw Refusal(403, "this token is read-only");
    check_parameters(request, route);
    Catalog catalog = open();
    ApiCall call{.request = request, .role = role, .catalog = catalog};
    return route.answer(call);
  }
  if (allowed.empty()) throw Refusal(404, "there is nothing here; see /openapi.json");
  Response response = error_response(405, "the methods here are " + allowed);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

/// A bad value's error starts with its field.
Response invalid(unsigned status, std::string_view message) {
  const std::string_view field = message.substr(0, message.find(": "));
  return error_response(status, message, field.find(' ') == std::string_view::npos ? field : "");
}

}  // namespace

std::string ApiCall::text(const std::string& name) const {
  return parameter(name, [](std::string_view value) { return std::string(value); }).value_or("");
}

bool ApiCall::flag(const std::string& name) const {
  return parameter(name, parse_boolean).value_or(request.query.contains(name));
}

std::int64_t ApiCall::number(const std::string& name, std::int64_t usual, std::int64_t least,
                             std::int64_t most) const {
  return parameter(name, [&](std::string_view value) { return parse_integer(value, least, most); })
      .value_or(usual);
}

std::size_t ApiCall::limit() const { return static_cast<std::size_t>(number("limit", 50, 1, 1000)); }

LocalTime ApiCall::time() const {
  return {.zone = parameter("zone", Zone::named).value_or(Zone{}), .now = catalog.now()};
}

nlohmann::ordered_json ApiCall::body() const {
  using Json = nlohmann::ordered_json;
  constexpr std::size_t kMostKeys = 10'000;  // An ordered object is searched for each new one.
  std::size_t keys = 0;
  const auto check = [&](int depth, Json::parse_event_t event, Json& /*value*/) {
    keys += event == Json::parse_event_t::key ? 1 : 0;
    if (depth > kDeepestNesting || keys > kMostKeys)
      throw Refusal(
          400, fmt::format("the body nests deeper than {}, or has over {} keys", kDeepestNesting, kMostKeys));
    return true;
  };
  try {
    Json object = trim(request.body).empty() ? Json::object() : Json::parse(request.body, check);
    if (!object.is_object()) throw Refusal(400, "the body must be one JSON object");
    return object;
  } catch (const Json::parse_error& error) {
    throw Refusal(400, fmt::format("the body is not valid JSON at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw Refusal(400, "the body has a number that is too large");
  }
}

Response answer_api(const Request& request, Role role, const std::function<Catalog()>& open) {
  try {
    return route(request, role, open);
  } catch (const Refusal& refusal) {
    return error_response(refusal.status, refusal.what(), refusal.field);
  } catch (const NoSuchTask& error) {
    return error_response(404, error.what());
  } catch (const NameTaken& error) {
    return invalid(409, error.what());
  } catch (const InvalidValue& error) {
    return invalid(422, error.what());
  } catch (const StoreError& error) {
    return error_response(503, error.what());
  } catch (const Error& error) {
    return error_response(409, error.what());
  }
}

}  // namespace tickd::web
