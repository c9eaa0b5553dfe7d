#pragma once

#include <filesystem>
#include <string>

namespace tickd {

/// Reads a file, or standard input for `-`, without any byte order mark. Throws InvalidValue, whose text is
/// to follow the file's name.
std::string read_text_file(const std::filesystem::path& path, std::size_t most_mebibytes);

}  // namespace tickd
