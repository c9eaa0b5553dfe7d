#include "fuzz/properties.hpp"

#include "files/crontab_reader.hpp"
#include "tickd/error.hpp"

namespace tickd::test {
namespace {

void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("it is not so that ") + claim);
}

/// Nothing if the text is refused, which is the only way in which a parser may fail.
template <class Parse>
auto accepted(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const InvalidValue&) {
    return std::nullopt;
  }
}

}  // namespace

void check_cron(std::string_view text) {
  static const Zone zone = Zone::named("America/New_York");
  static const Instant start = parse_time("2027-03-14T06:00Z").instant;
  const std::optional<Cron> cron = accepted([&] { return Cron::parse(text, text.size()); });
  if (!cron) return;
  require(!cron->describe().empty() && Cron::oddities(text).size() < 10, "it can be put into words");
  const std::optional<Instant> next = cron->next_after(start, zone);
  require(!next || (*next > start && cron->count_between(start, *next, zone) == 1),
          "its next fire is the one that it counts");
  if (const std::optional<std::string> plain = cron->plain_fields())
    require(Cron::parse(*plain).next_after(start, zone) == next, "its plain form fires with it");
}

void check_duration(std::string_view text) {
  const std::optional<Duration> duration = accepted([&] { return parse_duration(text); });
  require(!duration || (*duration >= Duration{} && parse_duration(format_duration(*duration)) == *duration),
          "it reads back as it is printed");
}

void check_time(std::string_view text) {
  const std::optional<WrittenTime> time = accepted([&] { return parse_time(text); });
  require(!time || parse_time(format_time(time->instant)).instant == time->instant,
          "it reads back as it is printed");
}

void check_crontab(std::string_view text) {
  for (const CrontabDialect dialect : {CrontabDialect::cron, CrontabDialect::supercronic}) {
    Remarks remarks;
    const TaskSet set =
        read_crontab(text, "f", {.dialect = dialect, .system = text.starts_with("#system")}, remarks);
    for (const TaskSet::Entry& entry : set.entries) {
      const Task task = parse_task(entry.row(), Zone{});
      require(!task.error.starts_with("cron:") || entry[Column::cron].size() > info(Column::cron).max_bytes ||
                  task.error.find("NUL") != std::string::npos,
              "a line that is taken has a schedule");
      require(!task.error.empty() || !task.is_heartbeat(), "a line that is taken has a command");
    }
  }
}

}  // namespace tickd::test
