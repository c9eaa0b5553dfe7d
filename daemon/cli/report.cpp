#include "cli/report.hpp"

namespace tickd {

void print_json(const std::function<void(JsonObject&)>& add_members) {
  fmt::print("{}\n", json_object(add_members));
}

std::string& JsonArrayPrinter::next() {
  constexpr std::size_t kChunk = 65536;
  if (out_.size() >= kChunk) {
    fmt::print("{}", out_);
    out_.clear();
  }
  return out_ += std::exchange(empty_, false) ? "\n" : ",\n";
}

void JsonArrayPrinter::finish() { fmt::print("{}{}]\n", out_, empty_ ? "" : "\n"); }

Colour colour_of(State state) {
  switch (state) {
    case State::scheduled: return Colour::green;
    case State::running: return Colour::cyan;
    case State::waiting:
    case State::paused:
    case State::never: return Colour::yellow;
    case State::invalid: return Colour::red;
    default: return Colour::faint;
  }
}

Colour colour_of(Status status) {
  if (is_failure(status)) return Colour::red;
  if (status == Status::succeeded) return Colour::green;
  return status == Status::running ? Colour::cyan : Colour::yellow;
}

void tell_if_unserved(Catalog& catalog) {
  if (!catalog.is_served())
    tell(fmt::format("No daemon is serving {}, so nothing will run.", catalog.name()), Colour::yellow);
}

int tell_remarks(const Remarks& remarks) {
  constexpr std::size_t kMostWarnings = 100;
  std::size_t warnings = 0;
  for (const Remark& remark : remarks) {
    if (remark.kind == Remark::Kind::error) {
      tell(remark.line(), Colour::red);
    } else if (remark.kind == Remark::Kind::note || ++warnings <= kMostWarnings) {
      tell(remark.line(), remark.kind == Remark::Kind::note ? Colour::plain : Colour::yellow);
    }
  }
  if (warnings > kMostWarnings)
    tell(fmt::format("and {}; --json gives them all", count_of(warnings - kMostWarnings, "more warning")),
         Colour::yellow);
  return count_errors(remarks) > 0 ? 1 : 0;
}

void print_outlook(Catalog& catalog, const TaskView& view, const LocalTime& time) {
  if (!view.task.error.empty()) return;
  say("It runs " + describe_schedule(view.task, time) + '.');
  if (view.state == State::disabled) say("It is disabled.", Colour::yellow);
  if (view.state == State::finished) say("It has no slot left.", Colour::yellow);
  if (view.pause) say("It is paused: " + describe_pause(*view.pause, time) + '.', Colour::yellow);
  const Schedule& schedule = view.task.schedule;
  const bool is_elsewhere = schedule.as<Cron>() != nullptr && schedule.zone.name() != time.zone.name() &&
                            !(schedule.zone.is_utc() && time.zone.is_utc());
  std::string_view label = "Next:";
  for (const Instant start : catalog.coming_starts(view, kTimesShown)) {
    say(fmt::format("{:<5} {}{}", std::exchange(label, ""),
                    is_elsewhere ? schedule.zone.format(start) + " = " : "", time.both(start)));
  }
}

void print_runs(const std::vector<RunRecord>& records, const LocalTime& time, bool with_tasks) {
  std::vector<Table::Heading> headings{{"RUN"}, {"STATUS"}, {"SLOT"}, {"STARTED"}, {"TOOK"}, {"DETAIL", 10}};
  if (with_tasks) headings.insert(headings.begin() + 1, {"TASK", 10});
  const bool with_nodes =
      std::ranges::any_of(records, [](const RunRecord& record) { return !record.node.empty(); });
  if (with_nodes) headings.insert(headings.end() - 1, {"NODE"});
  Table table(headings);
  for (const RunRecord& record : records) {
    const Run& run = record.run;
    std::vector<Cell> row{
        {std::to_string(run.id)},
        {std::string(to_string(run.status)), colour_of(run.status)},
        {time.brief(run.scheduled_at)},
        {run.started_at ? time.relative(*run.started_at) : ""},
        {run.started_at
             ? rough_duration(std::max(Duration{}, run.finished_at.value_or(time.now) - *run.started_at))
             : ""},
        {describe_particulars(run)}};
    if (with_tasks) row.insert(row.begin() + 1, {record.label()});
    if (with_nodes) row.insert(row.end() - 1, {record.node});
    table.add(std::move(row));
  }
  table.finish();
}

}  // namespace tickd
