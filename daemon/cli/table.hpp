#pragma once

#include <vector>

#include "cli/terminal.hpp"

namespace tickd {

struct Cell {
  std::string text;
  Colour colour = Colour::plain;
};

/// Prints aligned columns that fit the terminal. The first thousand rows set the widths, and the rest stream.
class Table {
 public:
  struct Heading {
    std::string_view title;
    std::size_t narrowest = 0;  ///< What it may be cut to, the last columns first. With 0 it is never cut.
  };

  explicit Table(std::vector<Heading> headings);

  void add(std::vector<Cell> row);
  void finish();
  [[nodiscard]] bool empty() const { return widths_.empty() && held_.size() == 1; }

 private:
  void choose_widths();
  void print(const std::vector<Cell>& row);

  std::vector<Heading> headings_;
  std::optional<std::size_t> room_ = terminal_width();
  std::vector<std::vector<Cell>> held_;
  std::vector<std::size_t> widths_;
  std::string line_;
};

}  // namespace tickd
