#include "http/curl_loop.hpp"

#include <span>

#include <sys/epoll.h>

#include "tickd/descriptor.hpp"
#include "tickd/error.hpp"

namespace tickd {

CurlLoop::CurlLoop(boost::asio::io_context& io, std::size_t most_connections, OnDone on_done)
    : on_done_(std::move(on_done)), sockets_(io), timer_(io), multi_(curl_.multi_init()) {
  Descriptor set(epoll_create1(EPOLL_CLOEXEC));
  if (!set || !multi_) throw Error("cannot set up HTTP: " + errno_text());
  sockets_.assign(set.release());
  curl_.multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_.multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  curl_.multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl_.multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
  curl_.multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(most_connections));
  await_sockets();
}

int CurlLoop::on_socket(CURL* /*transfer*/, curl_socket_t socket, int interest, void* self,
                        void* /*unused*/) {
  const int set = static_cast<CurlLoop*>(self)->sockets_.native_handle();
  epoll_event event{.data = {.fd = socket}};
  if ((interest & CURL_POLL_IN) != 0) event.events |= EPOLLIN;
  if ((interest & CURL_POLL_OUT) != 0) event.events |= EPOLLOUT;
  if (interest == CURL_POLL_REMOVE) {
    epoll_ctl(set, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(set, EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(set, EPOLL_CTL_MOD, socket, &event);
  }
  return 0;
}

int CurlLoop::on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
  auto& loop = *static_cast<CurlLoop*>(self);
  if (milliseconds < 0) {
    loop.timer_.cancel();
    return 0;
  }
  loop.timer_.expires_after(std::chrono::milliseconds{milliseconds});
  loop.timer_.async_wait([&loop](boost::system::error_code cancelled) {
    if (!cancelled) loop.act(CURL_SOCKET_TIMEOUT, 0);
  });
  return 0;
}

void CurlLoop::await_sockets() {
  sockets_.async_wait(boost::asio::posix::descriptor_base::wait_read, [this](
                                                                          boost::system::error_code error) {
    if (error) return;
    std::array<epoll_event, 64> events{};
    const int count = epoll_wait(sockets_.native_handle(), events.data(), events.size(), 0);
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
      act(event.data.fd, ((event.events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0 ? CURL_CSELECT_IN : 0) |
                             ((event.events & (EPOLLOUT | EPOLLERR)) != 0 ? CURL_CSELECT_OUT : 0));
    }
    await_sockets();
  });
}

void CurlLoop::act(curl_socket_t socket, int events) {
  int count = 0;
  curl_.multi_socket_action(multi_.get(), socket, events, &count);
  while (const CURLMsg* message = curl_.multi_info_read(multi_.get(), &count)) {
    CURL* const transfer = message->easy_handle;
    const CURLcode result = message->data.result;
    remove(transfer);
    on_done_(transfer, result);
  }
}

}  // namespace tickd
