#include "engine/json_columns.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

using Json = nlohmann::json;

/// Reads one array or object of plain values, each as the text it was written with. It builds no tree, so
/// nesting is refused at its first bracket.
class FlatReader final : public nlohmann::json_sax<Json> {
 public:
  enum class Shape : std::uint8_t { array, object };

  static std::vector<Variable> read(std::string_view json, Shape shape) {
    FlatReader reader(shape);
    Json::sax_parse(json, &reader);
    return std::move(reader.items_);
  }

  bool null() override { return add(std::nullopt); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { fail_shape(); }
  bool start_object(std::size_t /*size*/) override { return open(Shape::object); }
  bool start_array(std::size_t /*size*/) override { return open(Shape::array); }
  bool end_object() override { return true; }
  bool end_array() override { return true; }

  bool key(string_t& name) override {
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    // The library's message repeats the text, which may hold a secret.
    throw InvalidValue(fmt::format("not valid JSON at byte {}; expected {}", position, expected()));
  }

 private:
  explicit FlatReader(Shape shape) : shape_(shape) {}

  [[nodiscard]] std::string_view expected() const {
    return shape_ == Shape::array ? R"(an array of strings, such as ["echo", "hello"])"
                                  : R"(an object of strings, such as {"NAME": "value"})";
  }

  [[noreturn]] void fail_shape() const { throw InvalidValue(fmt::format("expected {}", expected())); }

  bool open(Shape shape) {
    if (std::exchange(opened_, true) || shape != shape_) fail_shape();
    return true;
  }

  bool add(std::optional<std::string> value) {
    if (!opened_) fail_shape();

    items_.push_back({.name = key_, .value = std::move(value)});
    return true;
  }

  Shape shape_;
  bool opened_ = false;
  std::string key_;
  std::vector<Variable> items_;
};

void check_for_exec(const Variable& item) {
  if (!item.value) return;
  if (item.value->find('\0') != std::string::npos) throw InvalidValue("a value holds a NUL character");
  if (item.name.size() + item.value->size() >= kLongestArgument) {
    throw InvalidValue("a value is over 128 KiB, which Linux refuses; pass it in input");
  }
}

}  // namespace

std::vector<Variable> parse_flat_object(std::string_view json) {
  return FlatReader::read(json, FlatReader::Shape::object);
}

std::vector<std::string> parse_argv(std::string_view json) {
  std::vector<std::string> argv;
  for (Variable& item : FlatReader::read(json, FlatReader::Shape::array)) {
    if (!item.value) throw InvalidValue(fmt::format("item {} is null; use a string", argv.size() + 1));
    check_for_exec(item);
    argv.push_back(std::move(*item.value));
  }
  if (argv.empty() || argv.front().empty()) throw InvalidValue("the first item must name a program");
  return argv;
}

std::vector<Variable> parse_env(std::string_view json) {
  std::vector<Variable> variables = parse_flat_object(json);
  for (const Variable& variable : variables) {
    check_for_exec(variable);
    if (variable.name.empty() ||
        variable.name.find_first_of(std::string_view("=\0", 2)) != std::string::npos) {
      // What follows an = is most likely the value, which may be a secret.
      const std::string_view start = std::string_view(variable.name).substr(0, variable.name.find('='));
      throw InvalidValue(fmt::format("the name {} is empty, or goes on with = or NUL", quote(start)));
    }
  }
  return variables;
}

}  // namespace tickd
