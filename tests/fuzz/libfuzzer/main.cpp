// TICKD_FUZZ names the parser.

#include <algorithm>
#include <cstdlib>

#include "fuzz/properties.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using tickd::test::kParsers;
  static const auto* const parser =
      std::ranges::find(kParsers, std::string_view(std::getenv("TICKD_FUZZ")), &tickd::test::Parser::name);
  parser->check({bytes, size});
  return 0;
}
