#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ops/json_forms.hpp"
#include "web/exchange.hpp"
#include "web/tokens.hpp"

// The JSON API, over the same operations as the commands. docs/openapi.json describes it.
namespace tickd::web {

/// An error with a status of its own.
class Refusal : public Error {
 public:
  Refusal(unsigned code, const std::string& message, std::string name = "")
      : Error(message), status(code), field(std::move(name)) {}

  unsigned status;
  std::string field;
};

/// One request to the API.
struct ApiCall {
  const Request& request;
  Role role;
  Catalog& catalog;

  /// The task, run or pause that the path names.
  [[nodiscard]] const std::string& subject() const { return request.path.at(2); }

  /// A parameter of the query through `parse`, whose error then names it. An empty one is absent.
  template <class Parse>
  auto parameter(const std::string& name, Parse parse) const -> std::optional<decltype(parse(""))> {
    const auto found = request.query.find(name);
    try {
      return found == request.query.end() || found->second.empty() ? std::nullopt
                                                                   : std::optional(parse(found->second));
    } catch (const InvalidValue& error) {
      throw Refusal(400, name + ": " + error.what(), name);
    }
  }

  [[nodiscard]] std::string text(const std::string& name) const;
  /// One with no value is true: `?dry_run` must not write.
  [[nodiscard]] bool flag(const std::string& name) const;
  [[nodiscard]] std::int64_t number(const std::string& name, std::int64_t usual, std::int64_t least,
                                    std::int64_t most) const;
  [[nodiscard]] std::size_t limit() const;
  /// For words, and for times with no offset: the `zone` parameter, else UTC.
  [[nodiscard]] LocalTime time() const;
  /// An object; an empty one if there is no body.
  [[nodiscard]] nlohmann::ordered_json body() const;
};

inline Response json_response(const std::function<void(JsonObject&)>& add_members, unsigned status = 200) {
  return {.status = status, .body = json_object(add_members)};
}

/// Answers a request under /api/. `open` is called only for one that is known and allowed.
Response answer_api(const Request& request, Role role, const std::function<Catalog()>& open);

// api_tasks.cpp
Response list_tasks(ApiCall& call);
Response get_timeline(ApiCall& call);
Response get_task(ApiCall& call);
Response create_task(ApiCall& call);
Response change_task(ApiCall& call);
Response delete_task(ApiCall& call);
Response list_columns(ApiCall& call);
Response get_status(ApiCall& call);

// api_runs.cpp
Response list_runs(ApiCall& call);
Response get_run(ApiCall& call);
Response run_task(ApiCall& call);
Response kill_task(ApiCall& call);
Response pause_some(ApiCall& call);
Response resume_task(ApiCall& call);
Response delete_pause(ApiCall& call);

}  // namespace tickd::web
