#include "web/tokens.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "tickd/storage/database.hpp"
#include "tickd/storage/files.hpp"
#include "tickd/text.hpp"
#include "tickd/text_file.hpp"

namespace tickd::web {
namespace {

namespace fs = std::filesystem;

/// Its time depends only on the length of what is offered.
bool matches(std::string_view offered, std::string_view token) {
  if (token.empty()) return false;
  volatile std::size_t difference = offered.size() ^ token.size();
  for (std::size_t at = 0; at < offered.size(); ++at)
    difference = difference | static_cast<unsigned char>(offered[at] ^ token[at % token.size()]);
  return difference == 0;
}

/// Whole or not at all, and never over one that another daemon has just made.
void generate(const fs::path& file) {
  std::array<unsigned char, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw Error("cannot make a token: " + errno_text());
  const std::string text = fmt::format("{:02x}\n", fmt::join(bytes, ""));
  std::error_code ignored;
  create_directories(file.parent_path(), ignored);
  std::string draft = file.string() + ".XXXXXX";
  const Descriptor out(mkostemp(draft.data(), O_CLOEXEC));
  const bool is_made = out && write(out.get(), text.data(), text.size()) == std::ssize(text) &&
                       fsync(out.get()) == 0 && (link(draft.c_str(), file.c_str()) == 0 || errno == EEXIST);
  const std::string cause = errno_text();
  unlink(draft.c_str());
  if (!is_made)
    throw Error(
        fmt::format("cannot write a token to {}: {}; set token_file or TICKD_TOKEN", file.string(), cause));
}

fs::path file_of(const Settings& settings) {
  if (!settings.token_file.empty()) return settings.token_file;
  if (is_url(settings.database()))
    throw Error(
        "listen: with PostgreSQL there is no folder to keep a token in; set TICKD_TOKEN or token_file");
  return DatabaseFiles(settings.database()).tasks += ".token";
}

}  // namespace

Tokens::Token Tokens::load(const char* variable, const fs::path& file) {
  if (const char* given = std::getenv(variable); given != nullptr && !trim(given).empty())
    return {.text = std::string(trim(given)), .place = variable};
  if (file.empty()) return {};
  if (!exists(file)) generate(file);
  try {
    Token token{.text = std::string(trim(read_text_file(file, 1))), .place = file};
    if (token.text.empty()) throw InvalidValue("is empty; delete it to have a token made");
    if ((status(file).permissions() & fs::perms::others_write) != fs::perms::none)
      throw InvalidValue("can be written by everyone; use chmod 600");
    return token;
  } catch (const InvalidValue& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

Tokens::Tokens(const Settings& settings) {
  // With a token in the environment, the disk may well be read-only.
  const char* given = std::getenv("TICKD_TOKEN");
  const bool uses_files = given == nullptr || trim(given).empty();
  editor_ = load("TICKD_TOKEN", uses_files ? file_of(settings) : "");
  reader_ = load("TICKD_READ_TOKEN", uses_files ? file_of(settings) += ".read" : "");
  if (editor_.text == reader_.text)
    throw Error("the read-only token is the same as the one that can run commands; change one");
}

Role Tokens::role_of(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!equal_ignoring_case(authorization.substr(0, kScheme.size()), kScheme)) return Role::stranger;
  const std::string_view offered = trim(authorization.substr(kScheme.size()));
  if (matches(offered, editor_.text)) return Role::editor;
  return matches(offered, reader_.text) ? Role::reader : Role::stranger;
}

std::string Tokens::whereabouts() const {
  return fmt::format("the token is in {}{}", editor_.place,
                     reader_.text.empty() ? "" : ", and the read-only one in " + reader_.place);
}

bool Tokens::is_guessable() const {
  constexpr std::size_t kShortest = 16;
  return editor_.text.size() < kShortest || (!reader_.text.empty() && reader_.text.size() < kShortest);
}

}  // namespace tickd::web
