#include "postgres/statement.hpp"

#include <algorithm>

#include "postgres/row_array.hpp"
#include "tickd/text.hpp"

namespace tickd::postgres {
namespace {

constexpr Oid kInferred = 0;
constexpr Oid kBigint = 20;
constexpr Oid kTimestampWithZone = 1184;

/// Turns `?` and `?1` into `$1`.
std::string with_own_parameters(std::string_view text) {
  std::string own;
  for (std::size_t at = 0, count = 0; at < text.size(); ++at) {
    own += text[at] == '?' ? '$' : text[at];
    if (text[at] == '?' && (at + 1 == text.size() || !is_digit(text[at + 1]))) own += std::to_string(++count);
  }
  return own;
}

/// Of any width, and big-endian.
std::int64_t decode_number(std::string_view bytes) {
  std::uint64_t number = (static_cast<unsigned char>(bytes.front()) & 0x80U) != 0 ? UINT64_MAX : 0;
  for (const char byte : bytes) number = (number << 8U) | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(number);
}

/// Sends its parameters as text, and gets all its rows at once, in binary.
class Statement final : public sql::Statement {
 public:
  Statement(Connection& connection, const std::string& text)
      : connection_(connection), text_(with_own_parameters(text)) {}

  void add_null() override { add(kInferred, std::nullopt); }
  void add_number(std::int64_t number) override { add(kBigint, std::to_string(number)); }
  void add_blob(std::string_view bytes) override { add(kInferred, "\\x" + to_hex(bytes)); }

  void add_text(std::string_view text) override {
    if (text.find('\0') != std::string_view::npos)
      throw sql::Refusal("PostgreSQL cannot hold a NUL character");
    add(kInferred, std::string(text));
  }

  void rewind() override {
    types_.clear();
    parameters_.clear();
    result_.reset();
  }

  bool next() override {
    if (!result_) run();
    return ++row_ < pq().ntuples(result_.get());
  }

  std::optional<std::int64_t> number(int column) override {
    const std::optional<std::string_view> value = bytes(column);
    return value ? std::optional(decode_number(*value)) : std::nullopt;
  }

  std::optional<std::string_view> text(int column) override {
    const std::optional<std::string_view> value = bytes(column);
    if (!value || pq().ftype(result_.get(), column) != kTimestampWithZone) return value;
    // Microseconds from 2000. The limits are for 'infinity'.
    using std::chrono::sys_days, std::chrono::year;
    const Instant time = sys_days{year{2000} / 1 / 1} +
                         std::chrono::floor<Duration>(std::chrono::microseconds{decode_number(*value)});
    return time_text_ = format_time(std::clamp<Instant>(time, Instant{}, sys_days{year{9999} / 1 / 1}));
  }

 private:
  void add(Oid type, std::optional<std::string> value) {
    types_.push_back(type);
    parameters_.push_back(std::move(value));
  }

  void run() {
    std::vector<const char*> values;
    values.reserve(parameters_.size());
    for (const std::optional<std::string>& value : parameters_)
      values.push_back(value ? value->c_str() : nullptr);
    result_ = connection_.call(text_, types_, values);
    parameters_.clear();
    row_ = -1;
  }

  [[nodiscard]] std::optional<std::string_view> bytes(int column) const {
    const PGresult* result = result_.get();
    if (pq().getisnull(result, row_, column) != 0) return std::nullopt;
    return std::string_view(pq().getvalue(result, row_, column),
                            static_cast<std::size_t>(pq().getlength(result, row_, column)));
  }

  Connection& connection_;
  std::string text_;
  std::vector<Oid> types_;
  std::vector<std::optional<std::string>> parameters_;
  Connection::Result result_{nullptr, pq().clear};
  int row_ = -1;
  std::string time_text_;
};

}  // namespace

std::unique_ptr<sql::Statement> make_statement(Connection& connection, const std::string& text) {
  return std::make_unique<Statement>(connection, text);
}

}  // namespace tickd::postgres
