#include "mail/message.hpp"

#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "tickd/error.hpp"
#include "tickd/escape.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

/// Mail servers bounce a message with a line over 998 bytes.
constexpr std::size_t kLongestLine = 990;
constexpr std::size_t kLongestNameInSubject = 200;

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Cron's MAILFROM, if it is one address, bare or as `Name <address>`.
std::string sender_of(const Task& task) {
  const auto variable = std::ranges::find(task.context.env, "MAILFROM", &Variable::name);
  try {
    std::string text = variable != task.context.env.end() ? variable->value.value_or("") : "";
    if (const std::size_t open = text.rfind('<'); open != std::string::npos)
      text = text.substr(open + 1, text.rfind('>') - open - 1);
    const auto addresses = parse_addresses(text);
    return addresses.size() == 1 ? addresses.front() : "";
  } catch (const InvalidValue&) {
    return "";
  }
}

/// A header holds only ASCII; RFC 2047 carries the rest, in short words that split no character.
std::string header_text(std::string_view text) {
  constexpr std::size_t kBytesInWord = 16;
  if (std::ranges::all_of(text, is_ascii)) return std::string(text);
  std::string words = "=?UTF-8?Q?";
  for (std::size_t in_word = 0; const char c : text) {
    if (++in_word > kBytesInWord && !is_utf8_continuation(c)) {
      words += "?=\n =?UTF-8?Q?";
      in_word = 1;
    }
    words += is_alphanumeric(c) ? std::string(1, c) : fmt::format("={:02X}", static_cast<unsigned char>(c));
  }
  return words + "?=";
}

/// With no NUL, no carriage return, and no line too long.
void append_body(std::string& message, std::string_view text) {
  std::size_t length = 0;
  for (const char c : text) {
    if (c == '\0' || c == '\r') continue;
    if (length >= kLongestLine + (is_utf8_continuation(c) ? 3 : 0)) {
      message += '\n';
      length = 0;
    }
    message += c;
    length = c == '\n' ? 0 : length + 1;
  }
}

std::string message_about(const Task& task, const Run& run, const std::string& sender) {
  const std::string name = header_text(printable(task.label()).substr(0, kLongestNameInSubject));
  std::string message = sender.empty() ? "" : fmt::format("From: {}\n", sender);
  message += fmt::format(
      "To: {}\nSubject: tickd on {}: {} {}\nMIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
      "Content-Transfer-Encoding: 8bit\nAuto-Submitted: auto-generated\nX-Tickd-Run: {}\n\n",
      fmt::join(task.mailto, ",\n "), printable(host_name()), name, to_phrase(run.status), run.id);
  if (run.status != Status::succeeded) {
    append_body(message, fmt::format("Run {} (attempt {} at the slot {}) {}: {}\n\n", run.id, run.attempt,
                                     format_time(run.scheduled_at), to_phrase(run.status), run.detail));
  }
  append_body(message, run.output.text());
  return message.ends_with('\n') ? message : message + '\n';
}

}  // namespace

std::string find_sendmail() {
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:/usr/sbin:/usr/lib", path != nullptr ? path : "");
  for (const std::string_view folder : split_list(folders, ':')) {
    std::string program = fmt::format("{}/sendmail", folder);
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return "";
}

Task mail_task(const std::string& sendmail, const Task& task, const Run& run) {
  const std::string sender = sender_of(task);
  Program program{.argv = {sendmail, "-i"}};  // With -i, a line with only a dot does not end the message.
  if (!sender.empty()) program.argv.insert(program.argv.end(), {"-f", sender});
  program.argv.emplace_back("--");
  program.argv.insert(program.argv.end(), task.mailto.begin(), task.mailto.end());

  Task mail;
  mail.id = task.id;
  mail.name = task.name;
  mail.action = std::move(program);
  mail.context.input = message_about(task, run, sender);
  return mail;
}

}  // namespace tickd
