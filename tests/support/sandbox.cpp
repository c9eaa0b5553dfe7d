#include "support/sandbox.hpp"

#include <fstream>
#include <sstream>

#include <sqlite3.h>

namespace tickd::test {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "tickd-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make a temporary folder");
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void write_file(const std::filesystem::path& path, const std::string& text) { std::ofstream(path) << text; }

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

SqlClient::SqlClient(const std::filesystem::path& path) {
  sqlite3* connection = nullptr;
  sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection, sqlite3_close);
  sqlite3_busy_timeout(connection, 10'000);
}

Rows SqlClient::operator()(const std::string& sql) const {
  Rows rows;
  const auto add_row = [](void* into, int columns, char** values, char** /*names*/) {
    std::string& row = static_cast<Rows*>(into)->emplace_back();
    for (int i = 0; i < columns; ++i)
      row.append(i == 0 ? "" : "|").append(values[i] == nullptr ? "" : values[i]);
    return 0;
  };
  if (sqlite3_exec(connection_.get(), sql.c_str(), add_row, &rows, nullptr) != SQLITE_OK) {
    throw Error(sqlite3_errmsg(connection_.get()));
  }
  return rows;
}

}  // namespace tickd::test
