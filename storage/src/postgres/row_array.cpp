#include "postgres/row_array.hpp"

#include <utility>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tickd/escape.hpp"

namespace tickd::postgres {
namespace {

// A value is quoted within its row, and the row within the array.
constexpr std::string_view kQuote = R"(\")";
constexpr std::string_view kEscape = R"(\\)";

}  // namespace

RowArray& RowArray::row() {
  text_ += text_.empty() ? R"({"()" : R"x()","()x";
  is_first_value_ = true;
  return *this;
}

void RowArray::begin_value() {
  if (!std::exchange(is_first_value_, false)) text_ += ',';
}

void RowArray::add_number(std::int64_t number) {
  begin_value();
  const fmt::format_int digits(number);
  text_.append(digits.data(), digits.size());
}

void RowArray::add_text(std::string_view text) {
  begin_value();
  text_ += kQuote;
  for (const char c : as_utf8(text)) {
    if (c == '"' || c == '\\') (text_ += kEscape) += '\\';
    text_ += c == '\0' ? ' ' : c;
  }
  text_ += kQuote;
}

void RowArray::add_blob(std::string_view bytes) {
  begin_value();
  text_.append(kEscape).append(kEscape).append("x").append(to_hex(bytes));
}

std::string number_array(std::span<const std::int64_t> numbers) {
  return fmt::format("{{{}}}", fmt::join(numbers, ","));
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  hex.reserve(2 * bytes.size());
  boost::algorithm::hex(bytes.begin(), bytes.end(), std::back_inserter(hex));
  return hex;
}

}  // namespace tickd::postgres
