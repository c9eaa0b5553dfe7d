#pragma once

#include <string>

#include <dlfcn.h>

#include "tickd/error.hpp"

namespace tickd {

/// A library that is loaded when it is first needed, and stays. Those of HTTP, PostgreSQL and systemd bring
/// dozens more, which would add a third to an idle daemon's memory, and several milliseconds to every
/// command.
class SharedLibrary {
 public:
  /// Throws Error, naming the Debian package.
  SharedLibrary(const char* file, const std::string& package) : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error("the " + package + " package is needed: " + dlerror());
  }

 protected:
  void* find(const std::string& name) const {
    void* function = dlsym(handle_, name.c_str());
    if (function == nullptr) throw Error("a library is too old: it has no " + name);
    return function;
  }

 private:
  void* handle_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
/// Declares, in a class derived from SharedLibrary, the member `name` for the library's function
/// `prefix##name`.
#define TICKD_LIBRARY_FUNCTION(prefix, name) \
  decltype(&::prefix##name) name = reinterpret_cast<decltype(&::prefix##name)>(find(#prefix #name))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace tickd
