#include "tickd/text_file.hpp"

#include <array>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "tickd/descriptor.hpp"
#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {

std::string read_text_file(const std::filesystem::path& path, std::size_t most_mebibytes) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw InvalidValue("cannot be read: " + errno_text());
  const auto check_size = [&](std::size_t bytes) {
    if (bytes > most_mebibytes << 20U)
      throw InvalidValue(fmt::format("is over the limit of {} MiB", most_mebibytes));
  };
  if (struct stat status{}; fstat(file.get(), &status) == 0)
    check_size(static_cast<std::size_t>(status.st_size));
  std::string text;
  std::array<char, 65536> buffer{};
  while (const ssize_t size = read(file.get(), buffer.data(), buffer.size())) {
    if (size < 0) throw InvalidValue("cannot be read: " + errno_text());
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(size));
    if (piece.find('\0') != std::string_view::npos) throw InvalidValue("is not UTF-8 text; save it as UTF-8");
    text += piece;
    check_size(text.size());
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace tickd
