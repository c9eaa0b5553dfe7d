#include "process/output_pipe.hpp"

#include <fcntl.h>

namespace tickd {

OutputPipe::OutputPipe(boost::asio::io_context& io, Descriptor pipe, JobOutput output)
    : pipe_(io), output_(std::move(output)), ended_(!pipe) {
  if (ended_) return;
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  pipe_.assign(pipe.get());
  std::ignore = pipe.release();
}

void OutputPipe::wait() {
  pipe_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                   [self = shared_from_this()](boost::system::error_code error) {
                     if (error) return;
                     self->read_some();
                     if (!self->ended_) self->wait();
                   });
}

std::size_t OutputPipe::read_some() {
  if (ended_) return 0;
  std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it.
  const ssize_t size = read(pipe_.native_handle(), buffer.data(), buffer.size());
  if (size > 0) {
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(size));
    output_.append(bytes);
    return bytes.size();
  }
  if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    ended_ = true;
    output_.end_line();
    pipe_.close();
  }
  return 0;
}

Descriptor OutputPipe::release() {
  output_.end_line();
  return std::exchange(ended_, true) ? Descriptor() : Descriptor(pipe_.release());
}

Output OutputPipe::take_output() {
  // No more than the pipe holds: a child that lives on may never stop writing.
  for (std::int64_t left = ended_ ? 0 : fcntl(pipe_.native_handle(), F_GETPIPE_SZ); left > 0;) {
    const std::size_t size = read_some();
    if (size == 0) break;
    left -= static_cast<std::int64_t>(size);
  }
  return output_.take();
}

}  // namespace tickd
