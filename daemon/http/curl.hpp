#pragma once

#include <memory>

#include <curl/curl.h>

namespace tickd {

/// libcurl's functions. The library is loaded for the first HTTP call: with the thirty that it needs, it
/// would otherwise add a quarter to an idle daemon's memory, and several milliseconds to every command.
class Curl {
  // First, since the members below are taken from it.
  void* library_ = open_library();

 public:
  /// Throws Error if the library is not installed.
  static const Curl& get();

#define TICKD_CURL_FUNCTION(name) \
  decltype(&curl_##name) name = reinterpret_cast<decltype(&curl_##name)>(find("curl_" #name))
  TICKD_CURL_FUNCTION(free);
  TICKD_CURL_FUNCTION(easy_init);
  TICKD_CURL_FUNCTION(easy_cleanup);
  TICKD_CURL_FUNCTION(easy_setopt);
  TICKD_CURL_FUNCTION(easy_getinfo);
  TICKD_CURL_FUNCTION(easy_strerror);
  TICKD_CURL_FUNCTION(slist_append);
  TICKD_CURL_FUNCTION(slist_free_all);
  TICKD_CURL_FUNCTION(url);
  TICKD_CURL_FUNCTION(url_cleanup);
  TICKD_CURL_FUNCTION(url_get);
  TICKD_CURL_FUNCTION(url_set);
  TICKD_CURL_FUNCTION(url_strerror);
  TICKD_CURL_FUNCTION(multi_init);
  TICKD_CURL_FUNCTION(multi_cleanup);
  TICKD_CURL_FUNCTION(multi_setopt);
  TICKD_CURL_FUNCTION(multi_add_handle);
  TICKD_CURL_FUNCTION(multi_remove_handle);
  TICKD_CURL_FUNCTION(multi_socket_action);
  TICKD_CURL_FUNCTION(multi_info_read);
#undef TICKD_CURL_FUNCTION

 private:
  static void* open_library();
  void* find(const char* name) const;
};

/// Frees an object with the member of Curl that is given.
template <auto Free>
struct CurlDeleter {
  void operator()(auto* object) const { (Curl::get().*Free)(object); }
};

using CurlEasy = std::unique_ptr<CURL, CurlDeleter<&Curl::easy_cleanup>>;
using CurlMulti = std::unique_ptr<CURLM, CurlDeleter<&Curl::multi_cleanup>>;
using CurlList = std::unique_ptr<curl_slist, CurlDeleter<&Curl::slist_free_all>>;

}  // namespace tickd
