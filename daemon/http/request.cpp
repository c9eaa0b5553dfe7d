#include "http/request.hpp"

#include <boost/beast/core/detail/base64.hpp>
#include <fmt/core.h>

#include "http/curl.hpp"
#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr int kMostRedirects = 10;

class Url {
 public:
  explicit Url(const std::string& text) {
    if (const CURLUcode code =
            curl_.url_set(parts_.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME)) {
      throw Error(fmt::format("the URL is malformed: {}", curl_.url_strerror(code)));
    }
  }

  [[nodiscard]] std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    curl_.url_get(parts_.get(), part, &text, flags);
    const std::unique_ptr<char, CurlDeleter<&Curl::free>> owned(text);
    return text != nullptr ? text : "";
  }

  void remove(CURLUPart part) { curl_.url_set(parts_.get(), part, nullptr, 0); }

  [[nodiscard]] std::string scheme() const { return get(CURLUPART_SCHEME); }
  [[nodiscard]] std::string port() const { return get(CURLUPART_PORT, CURLU_DEFAULT_PORT); }

  /// Whether `next` is the same server, or its usual address for TLS.
  [[nodiscard]] bool trusts(const Url& next) const {
    const bool upgrade = port() == "80" && next.port() == "443" && next.scheme() == "https";
    return equal_ignoring_case(get(CURLUPART_HOST), next.get(CURLUPART_HOST)) &&
           (port() == next.port() || upgrade);
  }

 private:
  const Curl& curl_ = Curl::get();
  std::unique_ptr<CURLU, CurlDeleter<&Curl::url_cleanup>> parts_{curl_.url()};
};

std::string base64(std::string_view text) {
  namespace codec = boost::beast::detail::base64;
  std::string encoded(codec::encoded_size(text.size()), '\0');
  codec::encode(encoded.data(), text.data(), text.size());
  return encoded;
}

bool is_named(std::string_view header, std::string_view name) {
  return equal_ignoring_case(header.substr(0, header.find_first_of(":;")), name);
}

std::string value_of(const Header& header, const Job& job, const Heritage& heritage, Redactor& redactor) {
  std::string value;
  for (const auto& [text, variable] : header.value) {
    value += text;
    if (variable.empty()) continue;
    const std::optional<std::string> found = job_variable(job, heritage, variable);
    // A secret that was read from a file often ends in a newline.
    const std::string_view secret = found ? trim(*found) : "";
    const bool is_tickds = variable.starts_with("TICKD_");
    if (!found || (secret.empty() && !is_tickds))
      throw Error(
          fmt::format("the header {} needs the variable {}, which is not set", header.name, variable));
    if (!Header::can_hold(secret))
      throw Error(fmt::format("the variable {} holds a line break, and cannot go in a header", variable));
    if (!is_tickds) redactor.add_secret(std::string(secret));
    value += secret;
  }
  return std::string(trim(value));
}

/// Moves the user and password out of the URL, where a redirect could carry them off, and into a header.
std::string take_credentials(std::string& url, Redactor& redactor) {
  if (url.find('@') == std::string::npos) return "";
  Url parts(url);
  const std::string user = parts.get(CURLUPART_USER, CURLU_URLDECODE);
  const std::string password = parts.get(CURLUPART_PASSWORD, CURLU_URLDECODE);
  const std::string credentials = base64(user + ':' + password);
  if (!user.empty() || !password.empty()) redactor.add_secret(credentials);
  redactor.add_secret(password.empty() ? user : password);  // A user alone is a token.
  parts.remove(CURLUPART_USER);
  parts.remove(CURLUPART_PASSWORD);
  url = parts.get(CURLUPART_URL);
  return user.empty() && password.empty() ? "" : "Basic " + credentials;
}

/// Whether a header may follow a redirect to another host.
bool is_public(const Header& header) {
  const auto is_open = [](const Header::Piece& piece) {
    return piece.variable.empty() || piece.variable.starts_with("TICKD_");
  };
  return std::ranges::all_of(header.value, is_open) &&
         (is_named(header.name, "Content-Type") || is_named(header.name, "Accept") ||
          is_named(header.name, "Idempotency-Key"));
}

std::string_view type_of(std::string_view body) {
  return trim(body).starts_with('{') || trim(body).starts_with('[') ? "application/json"
                                                                    : "text/plain; charset=utf-8";
}

}  // namespace

Request Request::first(const Job& job, const Heritage& heritage, Redactor& redactor) {
  const auto& call = std::get<HttpCall>(job.task->action);
  Request request{.url = call.url, .method = call.method, .body = job.task->context.input};
  if (request.method.empty()) request.method = request.body.empty() ? "GET" : "POST";

  // In libcurl's lists, "Name;" is an empty header, and "Name:" leaves out one of its own.
  for (const Header& header : call.headers) {
    const std::string value = value_of(header, job, heritage, redactor);
    if (!is_public(header) && header.value.size() == 1 && value.size() >= kShortestToken)
      redactor.add_secret(value);
    if (is_named(header.name, "Authorization")) redactor.add_secret(value.substr(value.find(' ') + 1));
    (is_public(header) ? request.public_headers : request.private_headers)
        .push_back(header.name + (value.empty() ? ";" : ": " + value));
  }
  const auto add_unless_given = [&](std::vector<std::string>& headers, std::string_view name,
                                    std::string_view value) {
    const auto has_name = [&](const Header& header) { return is_named(header.name, name); };
    if (std::ranges::none_of(call.headers, has_name)) headers.push_back(fmt::format("{}: {}", name, value));
  };
  if (const std::string credentials = take_credentials(request.url, redactor); !credentials.empty()) {
    add_unless_given(request.private_headers, "Authorization", credentials);
  }
  for (const std::string_view token : tokens_in(request.url)) redactor.add_secret(std::string(token));
  add_unless_given(request.public_headers, "Idempotency-Key", job.idempotency_key());
  add_unless_given(request.public_headers, "User-Agent", "tickd/" TICKD_VERSION);
  if (request.has_body()) {
    add_unless_given(request.public_headers, "Content-Type",
                     request.body.empty() ? "" : type_of(request.body));
    add_unless_given(request.public_headers, "Expect", "");
  }
  return request;
}

void Request::redirect(long status, const std::string& location) {
  if (++redirects > kMostRedirects) throw Error(fmt::format("more than {} redirects", kMostRedirects));
  const Url from(url);
  const Url to(location);
  if (to.scheme() != "https" && to.scheme() != from.scheme()) {
    throw Error(fmt::format("a redirect from {} to {} is not followed", from.scheme(), to.scheme()));
  }
  if (!from.trusts(to)) private_headers.clear();
  url = location;
  // These two say that the request has been dealt with, so sending it again would do the work twice.
  if ((status == 302 || status == 303) && method != "HEAD") {
    method = "GET";
    body = {};
    std::erase_if(public_headers, [](const std::string& header) { return is_named(header, "Content-Type"); });
  }
}

}  // namespace tickd
