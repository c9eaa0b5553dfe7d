#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "support/common.hpp"

struct sqlite3;

namespace tickd::test {

/// A private folder that is removed with all in it.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Empty if there is no such file.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& text);
std::vector<std::string> lines_of(const std::string& text);
std::size_t occurrences(const std::string& text, const std::string& part);

using Rows = std::vector<std::string>;

/// A user's own connection to a database.
class SqlClient {
 public:
  explicit SqlClient(const std::filesystem::path& path);

  /// Runs statements, and returns their rows with `|` between columns. Throws Error.
  Rows operator()(const std::string& sql) const;

 private:
  std::shared_ptr<sqlite3> connection_;
};

}  // namespace tickd::test
