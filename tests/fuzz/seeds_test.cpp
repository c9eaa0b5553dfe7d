// The quick form of the fuzzing: each seed, what the fuzzer has found, and seeded changes to them.

#include <random>

#include "fuzz/properties.hpp"
#include "support/sandbox.hpp"

namespace tickd::test {
namespace {

TEST(Fuzz, SeedsAndTheirMutations) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that it repeats.
  for (const Parser& parser : kParsers) {
    const Rows seeds = lines_of(read_file(TEST_DATA "/fuzz/" + std::string(parser.name)));
    ASSERT_THAT(seeds, Not(IsEmpty()));
    for (std::size_t round = 0; round < 3000; ++round) {
      std::string text = seeds[round % seeds.size()];
      for (std::size_t edits = round < seeds.size() ? 0 : 1 + (random() % 3); edits > 0; --edits) {
        const std::string& other = seeds[random() % seeds.size()];
        text.replace(random() % (text.size() + 1), random() % 3,
                     other.substr(random() % other.size(), random() % 4));
      }
      EXPECT_NO_THROW(parser.check(text)) << parser.name << ": " << text;
    }
  }
}

}  // namespace
}  // namespace tickd::test
