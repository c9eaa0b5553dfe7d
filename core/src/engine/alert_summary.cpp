#include "engine/alert_summary.hpp"

#include <map>

#include <fmt/core.h>

#include "engine/json_columns.hpp"
#include "tickd/json_writer.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kOutputInSummary = 4096;
constexpr std::size_t kOutputInText = 600;

/// From the start of a line if there is one, and never from the middle of a character.
std::string_view last_of(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  text.remove_prefix(text.size() - limit);
  if (const std::size_t line = text.find('\n'); line < limit / 2) return text.substr(line + 1);
  while (!text.empty() && is_utf8_continuation(text.front())) text.remove_prefix(1);
  return text;
}

/// Chat services take `<!channel>` as markup, and a backtick could end the code block.
std::string for_chat(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    switch (c) {
      case '&': plain += "&amp;"; break;
      case '<': plain += "&lt;"; break;
      case '>': plain += "&gt;"; break;
      default: plain += c == '`' ? '\'' : c;
    }
  }
  return plain;
}

std::string detail_of(Trouble::Kind kind, const Task& task, const Run* run) {
  if (kind == Trouble::Kind::invalid) return task.error;
  if (run == nullptr) return "";
  if (kind == Trouble::Kind::failed) return run->detail;
  return fmt::format("run {} has been {} since {}, and slots are being skipped", run->id,
                     run->started_at ? "going" : "waiting",
                     format_time(run->started_at.value_or(run->scheduled_at)));
}

std::string_view status_of(Trouble::Kind kind, const Run* run) {
  if (kind == Trouble::Kind::invalid) return "invalid";
  if (kind == Trouble::Kind::stuck) return "stuck";
  return to_string(run != nullptr ? run->status : Status::failed);
}

}  // namespace

std::string summarize(Trouble::Kind kind, const Task& task, const Run* run) {
  const std::string detail = detail_of(kind, task, run);
  const std::string output = run != nullptr ? run->output.text() : "";
  std::string text =
      for_chat(fmt::format("tickd: {} {}{}: {}", task.label(), kind == Trouble::Kind::failed ? "" : "is ",
                           status_of(kind, run), detail));
  if (!trim(output).empty())
    text += fmt::format("\n```\n{}\n```", for_chat(trim(last_of(output, kOutputInText))));

  std::string summary;
  {
    JsonObject object(summary);
    object.add("text", text);
    object.add("task", task.label());
    object.add("task_id", task.id);
    object.add("status", status_of(kind, run));
    object.add("detail", detail);
    object.add("run_id", run != nullptr ? std::optional(run->id) : std::nullopt);
    object.add("scheduled_at", run != nullptr ? std::optional(run->scheduled_at) : std::nullopt);
    object.add("attempt", run != nullptr ? std::optional(run->attempt) : std::nullopt);
    object.add("exit_code", run != nullptr ? run->exit_code : std::nullopt);
    object.add("output", last_of(output, kOutputInSummary));
  }
  return summary;
}

std::string headline_of(const std::string& summary) {
  std::map<std::string, std::string> fields;
  for (const auto& [key, value] : parse_flat_object(summary)) fields[key] = value.value_or("");
  return fmt::format("{} {}: {}", fields["task"], fields["status"], fields["detail"]);
}

std::shared_ptr<const Task> briefed(const Task& alert_task, const std::string& summary) {
  const auto task = std::make_shared<Task>(alert_task);
  JobContext& context = task->context;
  for (const auto& [key, value] : parse_flat_object(summary)) {
    if (key == "task") context.env.push_back({"TICKD_FAILED_TASK", value});
    if (key == "run_id") context.env.push_back({"TICKD_FAILED_RUN_ID", value.value_or("")});
    if (key == "status") context.env.push_back({"TICKD_FAILED_STATUS", value});
  }
  if (context.input.empty()) context.input = summary + '\n';
  return task;
}

}  // namespace tickd
