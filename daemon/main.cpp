#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "cli/dispatch.hpp"

int main(int argc, char** argv) {
  // If one of these is closed, the next file opened would take its place and be written to as the log.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // Its counters take a lock in every allocation.
  return tickd::dispatch({argv, static_cast<std::size_t>(argc)});
}
