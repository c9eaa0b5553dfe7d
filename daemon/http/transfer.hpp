#pragma once

#include "http/curl.hpp"
#include "http/request.hpp"
#include "log/job_output.hpp"

namespace tickd {

/// One job's exchange with a server, through any redirects.
class Transfer {
 public:
  /// Throws Error if the request cannot be made.
  Transfer(Job job, const Heritage& heritage, JobOutput output);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  static Transfer& of(CURL* handle);

  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  /// As `http://host:port`.
  [[nodiscard]] std::string server() const {
    return request_.url.substr(0, request_.url.find_first_of("/?#", request_.url.find("://") + 3));
  }
  [[nodiscard]] bool met_closing_connection() const { return sends_ > 1; }
  void use_own_connection() {
    set(CURLOPT_FRESH_CONNECT, 1L);
    set(CURLOPT_FORBID_REUSE, 1L);
  }
  [[nodiscard]] RunId run() const { return job_.run; }
  [[nodiscard]] Output output_so_far() const { return output_.so_far(); }

  /// For when libcurl is done with a request. Nothing if the handle is now set up for another.
  std::optional<Outcome> conclude(CURLcode result);

  /// Adds the response to an outcome.
  Outcome with_output(Outcome outcome);

 private:
  static std::size_t on_body(char* bytes, std::size_t one, std::size_t size, void* self);
  static int on_sending(void* self, char* peer, char* local, int peer_port, int local_port);

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_.easy_setopt(handle(), option, value);
  }
  template <class Value>
  [[nodiscard]] Value get(CURLINFO item) const {
    Value value{};
    curl_.easy_getinfo(handle(), item, &value);
    return value;
  }

  void set_up(const Heritage& heritage);
  void set_request();
  [[nodiscard]] Outcome outcome_of_response(long status) const;
  [[nodiscard]] std::string describe_failure(CURLcode result) const;

  const Curl& curl_ = Curl::get();
  Job job_;
  JobOutput output_;
  Redactor redactor_;
  Request request_;
  std::string first_method_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::uint64_t received_ = 0;
  int sends_ = 0;
  CurlList headers_;
  CurlEasy handle_;
};

}  // namespace tickd
