#pragma once

#include <functional>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "http/curl.hpp"

namespace tickd {

/// Drives libcurl's transfers from the event loop, and keeps their connections for reuse.
class CurlLoop {
 public:
  /// Is given a transfer that has ended and been removed. It is never called from inside `add` or `remove`.
  using OnDone = std::function<void(CURL*, CURLcode)>;

  /// Throws Error.
  CurlLoop(boost::asio::io_context& io, std::size_t most_connections, OnDone on_done);

  void add(CURL* transfer) { curl_.multi_add_handle(multi_.get(), transfer); }
  void remove(CURL* transfer) { curl_.multi_remove_handle(multi_.get(), transfer); }

 private:
  static int on_socket(CURL* transfer, curl_socket_t socket, int interest, void* self, void* unused);
  static int on_timer(CURLM* multi, long milliseconds, void* self);
  void await_sockets();
  void act(curl_socket_t socket, int events);

  const Curl& curl_ = Curl::get();
  OnDone on_done_;
  /// libcurl opens and closes its sockets itself, so they go in an epoll set of their own, and Asio waits on
  /// that.
  boost::asio::posix::stream_descriptor sockets_;
  boost::asio::steady_timer timer_;
  CurlMulti multi_;  // Last: its clean-up calls back.
};

}  // namespace tickd
