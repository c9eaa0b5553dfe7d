#pragma once

#include "http/redactor.hpp"
#include "process/launch_plan.hpp"

namespace tickd {

/// One request of a job: its first, or one that a redirect asked for.
struct Request {
  /// Throws Error if a header names a variable that is not set. Tells `redactor` what must not be shown.
  static Request first(const Job& job, const Heritage& heritage, Redactor& redactor);

  /// Turns this into the request that follows a redirect. Throws Error if it must not be followed.
  void redirect(long status, const std::string& location);

  [[nodiscard]] bool has_body() const {
    return !body.empty() || method == "POST" || method == "PUT" || method == "PATCH";
  }

  std::string url;  ///< With no user or password.
  std::string method;
  std::string_view body;
  std::vector<std::string> public_headers;
  std::vector<std::string> private_headers;  ///< Only for the host that the row names.
  int redirects = 0;
};

}  // namespace tickd
