#pragma once

#include <span>
#include <string>

#include "sql/query.hpp"

// Many values as one parameter.
namespace tickd::postgres {

/// Builds the text of an array of rows. Text that PostgreSQL cannot hold is mended, since a run's record must
/// not be refused for what its job said.
class RowArray final : public sql::Values {
 public:
  /// Begins the next row.
  RowArray& row();

  void add_null() override { begin_value(); }
  void add_number(std::int64_t number) override;
  void add_text(std::string_view text) override;
  void add_blob(std::string_view bytes) override;

  void clear() { text_.clear(); }
  [[nodiscard]] std::size_t bytes() const { return text_.size(); }
  [[nodiscard]] std::string text() const { return text_.empty() ? "{}" : text_ + ")\"}"; }

 private:
  void begin_value();

  std::string text_;
  bool is_first_value_ = true;
};

std::string number_array(std::span<const std::int64_t> numbers);
std::string to_hex(std::string_view bytes);

}  // namespace tickd::postgres
