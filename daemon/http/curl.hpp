#pragma once

#include <memory>

#include <curl/curl.h>

#include "tickd/shared_library.hpp"

namespace tickd {

/// libcurl's functions.
class Curl : SharedLibrary {
 public:
  Curl() : SharedLibrary("libcurl.so.4", "libcurl4") {
    // `easy_init` would do this by itself, but `multi_init` comes first and does not.
    if (const CURLcode code = global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK)
      throw Error(std::string("libcurl cannot start: ") + easy_strerror(code));
  }

  /// Throws Error if the library is not installed, or cannot start.
  static const Curl& get() {
    static const Curl curl;
    return curl;
  }

  TICKD_LIBRARY_FUNCTION(curl_, global_init);
  TICKD_LIBRARY_FUNCTION(curl_, free);
  TICKD_LIBRARY_FUNCTION(curl_, easy_init);
  TICKD_LIBRARY_FUNCTION(curl_, easy_cleanup);
  TICKD_LIBRARY_FUNCTION(curl_, easy_setopt);
  TICKD_LIBRARY_FUNCTION(curl_, easy_getinfo);
  TICKD_LIBRARY_FUNCTION(curl_, easy_strerror);
  TICKD_LIBRARY_FUNCTION(curl_, slist_append);
  TICKD_LIBRARY_FUNCTION(curl_, slist_free_all);
  TICKD_LIBRARY_FUNCTION(curl_, url);
  TICKD_LIBRARY_FUNCTION(curl_, url_cleanup);
  TICKD_LIBRARY_FUNCTION(curl_, url_get);
  TICKD_LIBRARY_FUNCTION(curl_, url_set);
  TICKD_LIBRARY_FUNCTION(curl_, url_strerror);
  TICKD_LIBRARY_FUNCTION(curl_, multi_init);
  TICKD_LIBRARY_FUNCTION(curl_, multi_cleanup);
  TICKD_LIBRARY_FUNCTION(curl_, multi_setopt);
  TICKD_LIBRARY_FUNCTION(curl_, multi_add_handle);
  TICKD_LIBRARY_FUNCTION(curl_, multi_remove_handle);
  TICKD_LIBRARY_FUNCTION(curl_, multi_socket_action);
  TICKD_LIBRARY_FUNCTION(curl_, multi_info_read);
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
