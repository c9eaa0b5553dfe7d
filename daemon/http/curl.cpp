#include "http/curl.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "tickd/error.hpp"

namespace tickd {

const Curl& Curl::get() {
  static const Curl curl;
  return curl;
}

void* Curl::open_library() {
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(fmt::format("HTTP calls need the libcurl4 package: {}", dlerror()));
  return library;
}

void* Curl::find(const char* name) const {
  void* function = dlsym(library_, name);
  if (function == nullptr) throw Error(fmt::format("libcurl is too old: it has no {}", name));
  return function;
}

}  // namespace tickd
