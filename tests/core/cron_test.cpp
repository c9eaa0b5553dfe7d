#include "tickd/schedule/cron.hpp"

#include <fstream>
#include <sstream>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/common.hpp"

namespace tickd::test {
namespace {

using Cells = std::vector<std::string>;

Cells split(const std::string& text, char separator) {
  Cells cells;
  std::istringstream in(text);
  for (std::string cell; std::getline(in, cell, separator);) cells.push_back(cell);
  return cells;
}

std::vector<Cells> read_vectors(const std::string& name) {
  std::ifstream file(TEST_DATA "/cron/" + name);
  std::vector<Cells> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) rows.push_back(split(line + '\t', '\t'));
  return rows;
}

std::vector<Instant> fires(const Cron& cron, Zone zone, Instant after, std::size_t most) {
  std::vector<Instant> found;
  for (auto next = cron.next_after(after, zone); next && found.size() < most;
       next = cron.next_after(*next, zone)) {
    found.push_back(*next);
  }
  return found;
}

void check_vectors(const std::string& name, std::size_t rows) {
  const std::vector<Cells> vectors = read_vectors(name);
  ASSERT_THAT(vectors, SizeIs(rows));
  for (const Cells& row : vectors) {
    SCOPED_TRACE(row[0] + ": " + row[1] + " in " + row[2] + " after " + row[3]);
    const Cron cron = Cron::parse(row[0] + ": " + row[1]);
    const Zone zone = Zone::named(row[2]);
    std::vector<Instant> expected;
    for (const std::string& time : split(row[4], ',')) expected.push_back(at(time));
    EXPECT_EQ(fires(cron, zone, at(row[3]), 5), expected);
    for (std::int64_t before = 0; const Instant fire : expected) {
      EXPECT_EQ(cron.count_between(at(row[3]), fire - 1ms, zone), before);
      EXPECT_EQ(cron.count_between(at(row[3]), fire, zone), ++before);
    }
    EXPECT_THAT(cron.describe(), Not(IsEmpty()));
  }
}

TEST(Cron, PlainVectors) { check_vectors("plain.tsv", 750); }
TEST(Cron, DaylightSavingVectors) { check_vectors("dst.tsv", 400); }
TEST(Cron, DisputedVectors) { check_vectors("disputed.tsv", 28); }

TEST(Cron, InvalidVectorsAreRefused) {
  const std::vector<Cells> vectors = read_vectors("invalid.tsv");
  ASSERT_THAT(vectors, SizeIs(95));
  for (const Cells& row : vectors) {
    EXPECT_THROW(Cron::parse(row[0] + ": " + row[1]), InvalidValue) << row[1] << ": " << row[2];
  }
}

TEST(Cron, ErrorsNameTheFieldTheTextAndWhatIsAllowed) {
  for (const auto& [expression, message] : std::vector<std::pair<std::string, std::string>>{
           {"0 25 * * *", R"(hour 25 is outside 0-23 in "0 25 * * *")"},
           {"5x * * * *", R"(minute "5x" is not a number 0-59)"},
           {"1,,2 * * * *", R"(minute "1,,2" has an empty list item)"},
           {"0 0 * * MONDAY-FRIDAY", R"("MONDAY" is not a number 0-7 or a name SUN-SAT)"},
           {"0 22-2 * * *", "hour range \"22-2\" runs backwards"},
           {"0 9\u201317 * * *", "only ASCII"},
           {"* * * *", "but found 4"},
           {"0 0 0 1 * 2 2030", "exactly one of"},
           {"quartz: 0 0 0 L,5 * ?", "in a list"},
           {"quartz: 0 */60 * * * ?", "limit of 59"},
           {"0 0 15W * *", "unix has L and LW"},
           {"? * * * *", R"(minute "?")"},
       }) {
    EXPECT_THAT(error_of([&] { Cron::parse(expression); }), HasSubstr(message));
  }
}

TEST(Cron, ReportedDaylightSavingFaults) {
  const auto first = [](const char* expression, const char* zone, const char* after, std::size_t count) {
    return fires(Cron::parse(expression), Zone::named(zone), at(after), count);
  };
  EXPECT_THAT(first("0 2 * * *", "Europe/Berlin", "2023-10-28T12:00Z", 2),
              ElementsAre(at("2023-10-29T00:00Z"), at("2023-10-30T01:00Z")));
  EXPECT_THAT(first("0 2 * * *", "America/New_York", "2017-03-11T12:00Z", 2),
              ElementsAre(at("2017-03-12T07:00Z"), at("2017-03-13T06:00Z")));
  EXPECT_THAT(first("*/15 * * * *", "Europe/Berlin", "2023-10-29T00:30Z", 3),
              ElementsAre(at("2023-10-29T00:45Z"), at("2023-10-29T01:00Z"), at("2023-10-29T01:15Z")));
  EXPECT_THAT(first("0 * * * *", "Europe/Dublin", "2025-03-29T22:00Z", 4),
              ElementsAre(at("2025-03-29T23:00Z"), at("2025-03-30T00:00Z"), at("2025-03-30T01:00Z"),
                          at("2025-03-30T02:00Z")));
}

TEST(Cron, FindsALeapMondayFortyYearsAway) {
  EXPECT_EQ(Cron::parse("0 0 0 29 2 MON").next_after(at("2072-02-29T00:00Z"), Zone()),
            at("2112-02-29T00:00Z"));
}

TEST(Cron, SaysTheScheduleInWords) {
  for (const auto& [expression, words] : std::vector<std::pair<std::string, std::string>>{
           {"* * * * *", "every minute"},
           {"0/5 * * * * ?", "every 5 seconds"},
           {"@hourly", "every hour"},
           {"30 2 * * *", "at 02:30 every day"},
           {"15 * * * *", "at minute 15 of every hour"},
           {"*/90 * * * *", "every hour"},
           {"* 3 * * *", "every minute during hour 3"},
           {"0 */2 * * *", "every 2 hours"},
           {"*/15 9-17 * * 1-5", "every 15 minutes during hours 9 to 17 on Monday to Friday"},
           {"0 9 ? * 2-6", "at 09:00 on Tuesday to Saturday"},
           {"quartz: 0 0 9 ? * 2-6", "at 09:00 on Monday to Friday"},
           {"0 0 13 * 5", "at 00:00 on day 13 of the month, and also on Friday"},
           {"0 0 0 13 * 5", "at 00:00 on day 13 of the month, only if it is Friday"},
           {"0 0 12 LW 1,7 ? 2030", "at 12:00 on the last weekday of the month in January and July in 2030"},
           {"0 8 * * MON#2", "at 08:00 on the second Monday of the month"},
       }) {
    EXPECT_EQ(Cron::parse(expression).describe(), words);
  }
}

TEST(Cron, SpellingsOfOneScheduleShareAFingerprint) {
  EXPECT_EQ(Cron::parse("@weekly").fingerprint(), Cron::parse(" 0 0 0 ? *  sun ").fingerprint());
  EXPECT_NE(Cron::parse("0 0 * * 1").fingerprint(), Cron::parse("0 0 * * 2").fingerprint());
}

RC_GTEST_PROP(Cron, CountingAgreesWithStepping, ()) {
  const Cron cron = Cron::parse(*rc::gen::element<std::string>("*/20 * * * *", "30 2 * * *", "0,30 1-3 * * *",
                                                               "15 */30 2 * * *", "0 0 L * *"));
  const Zone zone =
      Zone::named(*rc::gen::element<std::string>("Europe/Berlin", "Australia/Lord_Howe", "Antarctica/Troll"));
  const auto minutes = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 60 * 24 * 12));
  const Instant after =
      at(*rc::gen::element<std::string>("2027-03-20", "2027-09-25", "2027-10-20")) + (*minutes * 1min);
  const Instant until = after + (*minutes * 1min);
  const auto stepped =
      std::ranges::count_if(fires(cron, zone, after, 1000), [&](Instant fire) { return fire <= until; });
  RC_ASSERT(cron.count_between(after, until, zone) == stepped);
}

}  // namespace
}  // namespace tickd::test
