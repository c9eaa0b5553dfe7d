#include <cstdlib>

#include <gmock/gmock.h>

int main(int argc, char** argv) {
  setenv("TZDIR", TEST_DATA "/zoneinfo", 1);
  setenv("TZ", "UTC", 1);
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
