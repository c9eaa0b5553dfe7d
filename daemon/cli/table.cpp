#include "cli/table.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "tickd/escape.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kRowsMeasured = 1000;
constexpr std::size_t kGap = 2;
/// Off a terminal nothing is cut, but one long name must not push every row aside.
constexpr std::size_t kWidestPadding = 60;

/// In terminal cells. fmt knows which characters take two, and tells by how much it pads.
std::size_t width_of(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return text.size();
  return (2 * text.size()) - fmt::formatted_size("{:<{}}", text, text.size());
}

std::string cut_to(std::string_view text, std::size_t width) {
  constexpr std::size_t kMostBytesInCell = 4;
  if (width_of(text) <= width) return std::string(text);
  std::size_t size = std::min(text.size() - 1, width * kMostBytesInCell);
  while (size > 0 && (is_utf8_continuation(text[size]) || width_of(text.substr(0, size)) >= width)) --size;
  return fmt::format("{}…", text.substr(0, size));
}

}  // namespace

Table::Table(std::vector<Heading> headings) : headings_(std::move(headings)), held_(1) {
  for (const Heading& heading : headings_)
    held_.front().push_back({std::string(heading.title), Colour::bold});
}

void Table::add(std::vector<Cell> row) {
  for (Cell& cell : row) {
    line_.clear();
    append_printable(line_, cell.text.empty() ? "-" : std::string_view(cell.text));
    cell.text.swap(line_);
  }
  if (!widths_.empty()) {
    print(row);
    return;
  }
  held_.push_back(std::move(row));
  if (held_.size() > kRowsMeasured) finish();
}

void Table::finish() {
  if (widths_.empty()) choose_widths();
  for (const std::vector<Cell>& row : std::exchange(held_, {})) print(row);
}

void Table::choose_widths() {
  widths_.resize(headings_.size());
  for (const std::vector<Cell>& row : held_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths_[i] = std::max(widths_[i], std::min(width_of(row[i].text), room_.value_or(kWidestPadding)));
  }
  if (!room_) return;
  const auto excess = [&] {
    const std::size_t total = std::accumulate(widths_.begin(), widths_.end(), kGap * (widths_.size() - 1));
    return total - std::min(total, *room_);
  };
  for (std::size_t i = widths_.size(); i-- > 0;) {
    if (headings_[i].narrowest > 0)
      widths_[i] -= std::min(excess(), widths_[i] - std::min(widths_[i], headings_[i].narrowest));
  }
  while (excess() > 0 && widths_.size() > 1) widths_.pop_back();
}

void Table::print(const std::vector<Cell>& row) {
  line_.clear();
  for (std::size_t i = 0; i < widths_.size(); ++i) {
    const bool may_cut = room_ && headings_[i].narrowest > 0;
    const std::string cut = may_cut ? cut_to(row[i].text, widths_[i]) : "";
    const std::string& text = may_cut ? cut : row[i].text;
    append_coloured(line_, text, row[i].colour);
    if (i + 1 < widths_.size()) line_.append(kGap + widths_[i] - std::min(widths_[i], width_of(text)), ' ');
  }
  fmt::print("{}\n", line_);
}

}  // namespace tickd
