#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/common.hpp"
#include "tickd/schedule/zone.hpp"
#include "tickd/text.hpp"

namespace tickd::test {
namespace {

using Refusals = std::vector<std::pair<std::string, std::string>>;

TEST(Durations, AreReadAsPeopleAndDriversWriteThem) {
  for (const auto& [text, expected] :
       std::vector<std::pair<std::string, Duration>>{{"500ms", 500ms},
                                                     {" 90s\r\n", 90s},
                                                     {"5m", 5min},
                                                     {"1h30m", 90min},
                                                     {"1H30M", 90min},
                                                     {"1.5h", 90min},
                                                     {"2 Hours", 2h},
                                                     {"1d", 24h},
                                                     {"1 hour and 5 min", 65min},
                                                     {"PT5M", 5min},
                                                     {"P1DT2H0.5S", 26h + 500ms},
                                                     {"P2W", 336h},
                                                     {"0:05:00", 5min},
                                                     {"1 day, 0:00:01.500000", 24h + 1500ms},
                                                     {"1h0m0s", 1h}}) {
    EXPECT_EQ(parse_duration(text), expected) << text;
  }
}

TEST(Durations, RefusalsSayWhy) {
  for (const auto& [text, why] : Refusals{{"30", "needs a unit"},
                                          {"1h30", "needs a unit"},
                                          {"5:00", "hours or minutes"},
                                          {"5M", "minutes or months"},
                                          {"P1M", "no fixed length"},
                                          {"1 year", "no fixed length"},
                                          {"-5s", "negative"},
                                          {"0s", "longer than zero"},
                                          {"0.1ms", "shorter than 1ms"},
                                          {"99999999999999999999999d", "100 years"},
                                          {"1,5h", "not a duration"},
                                          {"soon", "not a duration"},
                                          {"", "not a duration"}}) {
    EXPECT_THAT(error_of([&] { parse_period(text); }), HasSubstr(why)) << text;
  }
}

TEST(Times, AreReadAsPeopleAndDriversWriteThem) {
  const Instant expected{1'804'235'400s};
  for (const char* text :
       {"2027-03-05T08:30:00Z", "2027-03-05 08:30", "2027-03-05t08:30z", "2027-03-05T09:30:00+0100",
        "2027-03-05 09:30:00+01", "2027-03-05T03:00:00.000-05:30",
        "2027-03-05 09:30:00.000456789 +0100 CET m=+0.0012", "2027-03-05 05:30:00 -0300 -03",
        "2027-03-05T09:30+01:00[Europe/Paris]", "2027-03-05T08:30Z[UTC]", "2027-03-05 08:30:00 UTC",
        "20270305T083000Z", "1804235400", "1804235400.0004", "1804235400000", "1804235400000.0",
        " 2027-03-05 08:30:00\n"}) {
    EXPECT_EQ(at(text), expected) << text;
  }
  EXPECT_EQ(at("1804235400.25"), expected + 250ms);
  EXPECT_FALSE(parse_time("2027-03-05 08:30").has_offset);
  EXPECT_TRUE(parse_time("1804235400").has_offset);
}

TEST(Times, RefusalsSayWhy) {
  for (const auto& [text, why] : Refusals{{"5627", "neither Unix seconds"},
                                          {"500000000000", "neither Unix seconds"},
                                          {"3/5/2027", "not a time"},
                                          {"2027-02-30 10:00", "not a day"},
                                          {"2027-03-05 25:00", "not a time"},
                                          {"2027-03-05 09:30 PM", "not a time"},
                                          {"2027-03-05 09:30 EST", "not a time"},
                                          {"2027-03-05 09:30 GMT +1", "not a time"},
                                          {"0001-01-01 00:00:00 +0000 UTC", "before 1970"}}) {
    EXPECT_THAT(error_of([&] { parse_time(text); }), HasSubstr(why)) << text;
  }
}

RC_GTEST_PROP(Values, PrintedFormsReadBack, ()) {
  const Duration length{
      *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::int64_t>(0, 3'000'000'000'000))};
  RC_ASSERT(parse_duration(format_duration(length)) == length);
  RC_ASSERT(at(format_time(Instant{length * 80})) == Instant{length * 80});
}

TEST(Booleans, TakeAnyCaseAndSpacing) {
  for (const char* text : {"1", " TRUE ", "t", "Yes", "on"}) EXPECT_TRUE(parse_boolean(text)) << text;
  for (const char* text : {"0", "False", "F", "no\n", "OFF"}) EXPECT_FALSE(parse_boolean(text)) << text;
  EXPECT_THROW(parse_boolean("2"), InvalidValue);
}

TEST(Zones, UnknownNamesAndPathsAreRefused) {
  for (const char* name :
       {"Mars/Olympus", "/etc/localtime", "Europe/../Etc/UTC", "localtime", "", "Europe"}) {
    EXPECT_THROW(Zone::named(name), InvalidValue) << name;
  }
}

TEST(Zones, AmbiguousLocalTimesAreRefused) {
  const Zone berlin = Zone::named("Europe/Berlin");
  EXPECT_EQ(berlin.from_local(at("2027-07-01 12:00")), at("2027-07-01T10:00Z"));
  EXPECT_THAT(error_of([&] { std::ignore = berlin.from_local(at("2027-03-28 02:30")); }),
              HasSubstr("does not exist"));
  EXPECT_THAT(error_of([&] { std::ignore = berlin.from_local(at("2027-10-31 02:30")); }),
              HasSubstr("happens twice"));
  EXPECT_TRUE(Zone::named("Etc/UTC").is_utc());
  EXPECT_FALSE(Zone::named("Europe/London").is_utc());
}

TEST(Integers, MayHaveAZeroFraction) {
  EXPECT_EQ(parse_integer("16.0", 0, 99), 16);
  EXPECT_THAT(error_of([] { parse_integer("16.05", 0, 99); }), HasSubstr("not a whole number"));
}

}  // namespace
}  // namespace tickd::test
