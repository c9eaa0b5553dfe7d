#include "web/web_service.hpp"

#include <fmt/core.h>

#include "embedded_files.hpp"
#include "web/api.hpp"
#include "web/metrics.hpp"

namespace tickd::web {
namespace {

/// The loop turns at least once a second.
constexpr std::chrono::seconds kStalledAfter{5};

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "application/json";
}

}  // namespace

WebService::WebService(const Settings& settings, Log& log)
    : settings_(settings),
      tokens_(settings),
      metrics_(std::make_unique<Metrics>(settings.metric_tasks)),
      listener_(settings.listen, *this) {
  log.notice(Level::info, fmt::format("listening on {} ({})", listener_.url(), tokens_.whereabouts()));
  if (tokens_.is_guessable())
    log.notice(Level::warning, "a token has under 16 characters, and could be guessed");
  if (!listener_.is_loopback())
    log.notice(Level::warning,
               "the token can run commands, and crosses the network in the clear unless a proxy adds TLS");
}

// A request that waits for the engine must give up, or the listener would wait for it.
WebService::~WebService() { serving_ = false; }

void WebService::observe(const Run& run) { metrics_->observe(run); }

std::string_view WebService::ailment() const {
  if (std::chrono::steady_clock::now() - pulse_.load() > kStalledAfter)
    return "the scheduling loop is stalled";
  return can_write_ ? "" : "the database cannot be read or written";
}

std::optional<Response> WebService::answer_at_once(const Request& request) {
  const std::string name = request.path.empty() ? "index.html" : request.path.front();
  if (request.path.size() <= 1 && request.method == "GET") {
    if (name == "healthz") {
      const std::string_view problem = ailment();
      return Response{.status = problem.empty() ? 200U : 503U,
                      .body = fmt::format("{}\n", problem.empty() ? "ok" : problem),
                      .type = "text/plain"};
    }
    const auto* const file = std::ranges::find(kEmbeddedFiles, name, &EmbeddedFile::name);
    if (file != kEmbeddedFiles.end()) return Response{.body = std::string(file->text), .type = type_of(name)};
  }
  if (tokens_.role_of(request.authorization) != Role::stranger) return std::nullopt;
  Response response = error_response(401, "send the token, as Authorization: Bearer TOKEN");
  response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

Response WebService::answer(const Request& request) {
  // Afresh each time: it takes a millisecond, and follows a replaced file or a restarted server.
  const auto open = [this] { return Catalog(settings_, &serving_); };
  try {
    if (request.path.size() > 1 && request.path.front() == "api")
      return answer_api(request, tokens_.role_of(request.authorization), open);
    if (request.method != "GET" || request.path != std::vector<std::string>{"metrics"})
      return error_response(404, "there is nothing here; see /openapi.json");
    Catalog catalog = open();
    return {.body = metrics_->scrape(catalog, ailment().empty()),
            .type = "text/plain; version=0.0.4; charset=utf-8"};
  } catch (const StoreError& error) {
    return error_response(503, error.what());
  } catch (const std::exception& error) {
    return error_response(500, error.what());
  }
}

}  // namespace tickd::web
