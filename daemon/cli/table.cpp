#include "cli/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "tickd/escape.hpp"

namespace tickd {

void print_table(const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t kWidest = 40;  // One long name must not push every row off the screen.
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(row[i].size(), kWidest));
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      line += fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
    fmt::print("{}{}\n", line, printable(row.back()));
  }
}

}  // namespace tickd
