// The only file that includes Beast, which is slow to compile.

#include "web/listener.hpp"

#include <list>
#include <sstream>
#include <thread>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>
#include <sys/resource.h>

#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;
using namespace std::chrono_literals;

constexpr std::uint32_t kLargestHeader = 16 * 1024;
constexpr std::uint64_t kLargestBody = std::uint64_t{1024} * 1024;
constexpr std::size_t kMostConnections = 256;
/// For a request to arrive whole, for an answer to be taken, and between requests.
constexpr std::chrono::seconds kPatience = 20s;

constexpr std::string_view kEveryAnswer =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "X-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\nCross-Origin-Resource-Policy: "
    "same-origin\r\n"
    "Cache-Control: no-store\r\n";

/// On Linux this is for the calling thread alone.
void yield_to_the_schedule() {
  constexpr int kLowestPriority = 19;
  setpriority(PRIO_PROCESS, 0, kLowestPriority);
}

tcp::acceptor listen_on(asio::io_context& io, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos || colon == 0)
    throw Error("listen: write HOST:PORT, such as 127.0.0.1:8080, or 0.0.0.0:8080 for every network");
  const std::string host = address.starts_with('[') ? address.substr(1, colon - 2) : address.substr(0, colon);
  try {
    const std::string port = std::to_string(parse_integer(address.substr(colon + 1), 0, 65535));
    const auto found = tcp::resolver(io).resolve(host, port, tcp::resolver::numeric_service);
    const auto version_4 =
        std::ranges::find_if(found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
    return {io, (version_4 != found.end() ? version_4 : found.begin())->endpoint()};
  } catch (const InvalidValue& error) {
    throw Error(std::string("listen: the port ") + error.what());
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("listen: cannot listen on {}: {}", address, error.code().message()));
  }
}

std::string head_of(const Response& response, bool keep_alive) {
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\n{}", response.status,
      std::string_view(http::obsolete_reason(http::int_to_status(response.status))), kEveryAnswer);
  if (response.status != 204)
    head += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", response.type, response.body.size());
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + (keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

class Connection;

/// What connections share. All but the pools' work is on the network's thread.
struct Hub {
  Site& site;
  std::list<Connection*> connections;  // The one that has waited longest for its client comes first.
  asio::io_context io;
  // Apart, since a write may wait seconds for a lock.
  asio::thread_pool readers{2};
  asio::thread_pool writers{2};
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Hub& hub, tcp::socket socket)
      : hub_(hub),
        socket_(std::move(socket)),
        deadline_(hub.io),
        place_(hub.connections.insert(hub.connections.end(), this)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { hub_.connections.erase(place_); }

  [[nodiscard]] bool waits_for_client() const { return !is_working_ && socket_.is_open(); }

  void close() {
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
  }

  void read_request() {
    allow(kPatience);
    parser_.emplace().header_limit(kLargestHeader);
    parser_->body_limit(kLargestBody);
    http::async_read_header(socket_, buffer_, *parser_, then(&Connection::take_header));
  }

 private:
  /// One type for every handler, which keeps Beast's templates few.
  std::function<void(ErrorCode, std::size_t)> then(void (Connection::*next)(ErrorCode)) {
    return
        [self = shared_from_this(), next](ErrorCode error, std::size_t /*bytes*/) { (*self.*next)(error); };
  }

  void allow(std::chrono::seconds time) {
    hub_.connections.splice(hub_.connections.end(), hub_.connections, place_);
    deadline_.expires_after(time);
    deadline_.async_wait([weak = weak_from_this()](ErrorCode cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
  }

  void take_header(ErrorCode error) {
    if (error) {
      refuse(error);
      return;
    }
    const auto& message = parser_->get();
    request_ = {.method = message.method() == http::verb::head ? "GET" : std::string(message.method_string()),
                .authorization = std::string(message[http::field::authorization]),
                .if_match = std::string(message[http::field::if_match])};
    std::optional<Response> response = read_target(message.target(), request_)
                                           ? hub_.site.answer_at_once(request_)
                                           : error_response(400, "the address is malformed");
    if (response) {
      send(*response);
    } else if (equal_ignoring_case(message[http::field::expect], "100-continue")) {
      out_ = "HTTP/1.1 100 Continue\r\n\r\n";
      write(&Connection::read_body);
    } else {
      read_body({});
    }
  }

  void read_body(ErrorCode error) {
    if (!error) http::async_read(socket_, buffer_, *parser_, then(&Connection::take_body));
  }

  void take_body(ErrorCode error) {
    if (error) {
      refuse(error);
      return;
    }
    request_.body = std::move(parser_->get().body());
    is_working_ = true;
    deadline_.cancel();
    asio::post(request_.method == "GET" ? hub_.readers : hub_.writers, [self = shared_from_this()]() mutable {
      yield_to_the_schedule();
      Response response = self->hub_.site.answer(self->request_);
      asio::io_context& io = self->hub_.io;
      asio::post(io, [self = std::move(self), response = std::move(response)] { self->send(response); });
    });
  }

  void refuse(ErrorCode error) {
    if (error == http::error::header_limit) {
      send(error_response(431, "the headers are over 16 KiB"));
    } else if (error == http::error::body_limit) {
      send(error_response(413, "the body is over 1 MiB"));
    } else if (error.category() == make_error_code(http::error::bad_method).category() &&
               error != http::error::end_of_stream) {
      send(error_response(400, "the request is malformed: " + error.message()));
    }
  }

  void send(const Response& response) {
    is_working_ = false;
    allow(kPatience);
    const bool keep_alive = parser_->is_done() && parser_->keep_alive() && parser_->get().version() == 11;
    out_ = head_of(response, keep_alive);
    if (parser_->get().method() != http::verb::head) out_ += response.body;
    write(keep_alive ? &Connection::go_on : &Connection::finish);
  }

  void write(void (Connection::*next)(ErrorCode)) {
    asio::async_write(socket_, asio::buffer(out_), then(next));
  }

  void go_on(ErrorCode error) {
    out_.clear();
    out_.shrink_to_fit();
    if (!error) read_request();
  }

  /// Closing on unread bytes would reset the connection, and the client might never see its answer.
  void finish(ErrorCode error) {
    allow(2s);
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, error);
    out_.resize(kLargestHeader);
    drain(error);
  }

  void drain(ErrorCode error) {
    if (!error) socket_.async_read_some(asio::buffer(out_), then(&Connection::drain));
  }

  Hub& hub_;
  tcp::socket socket_;
  asio::steady_timer deadline_;
  std::list<Connection*>::iterator place_;
  boost::beast::flat_buffer buffer_{2 * std::size_t{kLargestHeader}};
  std::optional<http::request_parser<http::string_body>> parser_;
  Request request_;
  std::string out_;
  bool is_working_ = false;
};

}  // namespace

class Listener::Impl {
 public:
  Impl(const std::string& address, Site& site)
      : hub_{.site = site}, acceptor_(listen_on(hub_.io, address)), endpoint_(acceptor_.local_endpoint()) {
    accept();
    thread_ = std::jthread([this] {
      yield_to_the_schedule();
      hub_.io.run();
    });
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { hub_.io.stop(); }

  [[nodiscard]] const tcp::endpoint& endpoint() const { return endpoint_; }

 private:
  void accept() {
    acceptor_.async_accept([this](ErrorCode error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely.
        pause_.expires_after(100ms);
        pause_.async_wait([this](ErrorCode /*cancelled*/) { accept(); });
        return;
      }
      if (make_room()) std::make_shared<Connection>(hub_, std::move(socket))->read_request();
      accept();
    });
  }

  /// Idle clients give way, or a few hundred of them could shut everyone else out.
  bool make_room() {
    if (hub_.connections.size() < kMostConnections) return true;
    const auto idlest = std::ranges::find_if(hub_.connections, &Connection::waits_for_client);
    if (idlest != hub_.connections.end()) (*idlest)->close();
    return idlest != hub_.connections.end();
  }

  Hub hub_;
  tcp::acceptor acceptor_;
  tcp::endpoint endpoint_;
  asio::steady_timer pause_{hub_.io};
  std::jthread thread_;
};

Listener::Listener(const std::string& address, Site& site) : impl_(std::make_unique<Impl>(address, site)) {}

Listener::~Listener() = default;

void Listener::try_address(const std::string& address) {
  asio::io_context io;
  listen_on(io, address);
}

std::string Listener::url() const {
  return (std::ostringstream() << "http://" << impl_->endpoint() << '/').str();
}

bool Listener::is_loopback() const { return impl_->endpoint().address().is_loopback(); }

}  // namespace tickd::web
