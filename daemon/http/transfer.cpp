#include "http/transfer.hpp"

#include <fmt/core.h>

#include "tickd/error.hpp"

namespace tickd {
namespace {

/// A response is not read further than this.
constexpr std::uint64_t kLongestResponse = 16 * kMebibyte;

/// A call that meets a closing connection fails, since it is never sent twice. Servers close idle ones after
/// 2 s at the soonest, and this stops reusing them just before. In whole seconds, rounded down.
constexpr long kLongestIdle = 1;

/// In seconds. A new authority in the bundle is trusted this soon.
constexpr long kBundleLifetime = 60;

bool is_redirect(long status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

}  // namespace

Transfer::Transfer(Job job, const Heritage& heritage, JobOutput output)
    : job_(std::move(job)),
      output_(std::move(output)),
      request_(Request::first(job_, heritage, redactor_)),
      first_method_(request_.method),
      handle_(curl_.easy_init()) {
  if (!handle_) throw Error("libcurl is out of memory");
  set_up(heritage);
  set_request();
}

Transfer& Transfer::of(CURL* handle) {
  void* self = nullptr;
  Curl::get().easy_getinfo(handle, CURLINFO_PRIVATE, &self);
  return *static_cast<Transfer*>(self);
}

void Transfer::set_up(const Heritage& heritage) {
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_PREREQFUNCTION, on_sending);
  set(CURLOPT_PREREQDATA, this);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  // HTTP/2 turns requests away as a matter of routine, counting on the client to send them again.
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(CURLOPT_MAXAGE_CONN, kLongestIdle);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);   // Or stopping a call would block the loop until its name look-up ends.
  set(CURLOPT_CAPATH, nullptr);  // With the bundle alone, libcurl parses it once and not for each connection.
  set(CURLOPT_CA_CACHE_TIMEOUT, kBundleLifetime);
  if (const auto bundle = job_variable(job_, heritage, "SSL_CERT_FILE")) set(CURLOPT_CAINFO, bundle->c_str());
}

void Transfer::set_request() {
  curl_slist* list = nullptr;
  for (const auto* headers : {&request_.public_headers, &request_.private_headers}) {
    for (const std::string& header : *headers) list = curl_.slist_append(list, header.c_str());
  }
  set(CURLOPT_HTTPHEADER, list);
  headers_.reset(list);
  set(CURLOPT_URL, request_.url.c_str());
  set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  if (request_.has_body()) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
  } else {
    set(request_.method == "HEAD" ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L);
  }
  sends_ = 0;
}

/// When a reused connection closes with no answer, libcurl would send the request again, though it may have
/// been acted on.
int Transfer::on_sending(void* self, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
  return ++static_cast<Transfer*>(self)->sends_ == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

std::size_t Transfer::on_body(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  if (!is_redirect(transfer.get<long>(CURLINFO_RESPONSE_CODE)))
    transfer.output_.append(transfer.redactor_.pass({bytes, size}));
  transfer.received_ += size;
  return transfer.received_ > kLongestResponse ? CURL_WRITEFUNC_ERROR : size;
}

std::optional<Outcome> Transfer::conclude(CURLcode result) {
  const long status = get<long>(CURLINFO_RESPONSE_CODE);
  if (result != CURLE_OK && received_ <= kLongestResponse) {
    // The server has said that it acted, so a retry would do the work twice. A GET is there for its body.
    const bool was_acted_on = status / 100 == 2 && first_method_ != "GET" && sends_ == 1;
    if (!was_acted_on) return with_output({.detail = describe_failure(result)});
    Outcome outcome = outcome_of_response(status);
    outcome.detail += "; the response was cut short";
    return with_output(std::move(outcome));
  }
  const char* location = get<char*>(CURLINFO_REDIRECT_URL);
  if (!is_redirect(status) || location == nullptr || result != CURLE_OK)
    return with_output(outcome_of_response(status));
  try {
    request_.redirect(status, location);
  } catch (const Error& error) {
    return with_output({.detail = fmt::format("HTTP {}: {}", status, error.what())});
  }
  set_request();
  return std::nullopt;
}

Outcome Transfer::outcome_of_response(long status) const {
  Outcome outcome{.status = status / 100 == 2 ? Status::succeeded : Status::failed};
  outcome.detail = fmt::format("HTTP {}", status);
  if (request_.method != first_method_)
    outcome.detail += fmt::format(", after a redirect turned {} into GET", first_method_);
  if (received_ > kLongestResponse) outcome.detail += "; the response was not read past 16 MiB";
  constexpr curl_off_t kYear = 365L * 24 * 3600;
  outcome.retry_after =
      std::chrono::seconds{std::clamp<curl_off_t>(get<curl_off_t>(CURLINFO_RETRY_AFTER), 0, kYear)};
  return outcome;
}

std::string Transfer::describe_failure(CURLcode result) const {
  if (sends_ > 1) return "the server closed the connection with no answer";
  return redactor_.clean(error_.front() != '\0' ? error_.data() : curl_.easy_strerror(result));
}

Outcome Transfer::with_output(Outcome outcome) {
  output_.append(redactor_.rest());
  outcome.output = output_.take();
  return outcome;
}

}  // namespace tickd
