#pragma once

#include "tickd/config/settings.hpp"

namespace tickd::web {

enum class Role : std::uint8_t { stranger, reader, editor };

/// The two bearer tokens. Each comes from its variable, else from its file, which is made if it is missing.
class Tokens {
 public:
  /// Throws Error.
  explicit Tokens(const Settings& settings);

  [[nodiscard]] Role role_of(std::string_view authorization) const;
  /// Where they are, for the log.
  [[nodiscard]] std::string whereabouts() const;
  [[nodiscard]] bool is_guessable() const;

 private:
  struct Token {
    std::string text;
    std::string place;
  };

  static Token load(const char* variable, const std::filesystem::path& file);

  Token editor_;
  Token reader_;
};

}  // namespace tickd::web
