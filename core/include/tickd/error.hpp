#pragma once

#include <stdexcept>

namespace tickd {

/// Base of all that tickd throws. `what()` is one line for a person: what is wrong, where, and the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cron expression, time, duration or other value that cannot be read.
class InvalidValue : public Error {
 public:
  using Error::Error;
};

}  // namespace tickd
