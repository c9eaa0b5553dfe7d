#pragma once

#include <memory>

#include "web/exchange.hpp"

namespace tickd::web {

/// Serves HTTP on threads of its own, at a low priority, so that no client can delay a slot.
class Listener {
 public:
  /// `address` is `HOST:PORT`. Throws Error.
  Listener(const std::string& address, Site& site);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Waits for the answers that are being worked out.
  ~Listener();

  /// Throws Error if the address cannot be listened on.
  static void try_address(const std::string& address);

  /// With the port that was chosen for 0.
  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool is_loopback() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickd::web
