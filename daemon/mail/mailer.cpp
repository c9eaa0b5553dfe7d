#include "mail/mailer.hpp"

#include <fmt/core.h>

#include "mail/message.hpp"

namespace tickd {
namespace {

constexpr std::size_t kMostSending = 4;
constexpr std::size_t kMostWaiting = 1000;
constexpr std::chrono::seconds kLongestSend{60};

}  // namespace

void Mailer::consider(const Task& task, const Run& run) {
  if (task.mailto.empty() || !run.finished_at || (!is_failure(run.status) && run.output.bytes.empty()))
    return;
  const std::string sendmail = find_sendmail();
  if (sendmail.empty()) {
    report(task, run.id, "there is no sendmail program");
  } else if (waiting_.size() >= kMostWaiting) {
    report(task, run.id, fmt::format("{} mails are waiting already", kMostWaiting));
  } else {
    waiting_.push_back({.run = -run.id,
                        .scheduled_at = run.scheduled_at,
                        .task = std::make_shared<Task>(mail_task(sendmail, task, run))});
    send_more();
  }
}

void Mailer::send_more() {
  for (; !waiting_.empty() && sending_.size() < kMostSending; waiting_.pop_front()) {
    const Job& job = waiting_.front();
    sending_[job.run] = {.job = job, .started_at = std::chrono::steady_clock::now()};
    processes_.start(job, *this);
  }
}

void Mailer::stop_overdue() {
  for (const auto& [id, sending] : sending_) {
    if (std::chrono::steady_clock::now() - sending.started_at > kLongestSend) processes_.stop(id);
  }
}

void Mailer::job_ended(RunId id, Outcome outcome) {
  if (outcome.status != Status::succeeded)
    report(*sending_.at(id).job.task, -id, "sendmail: " + outcome.detail);
  sending_.erase(id);
  send_more();
}

void Mailer::report(const Task& task, RunId run, std::string_view why) {
  log_.write({.level = Level::error,
              .kind = "notice",
              .subject = Subject{.id = task.id, .name = task.name},
              .message = fmt::format("the mail about run {} was not sent: {}", run, why)});
}

}  // namespace tickd
