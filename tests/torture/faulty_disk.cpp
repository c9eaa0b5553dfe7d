// Preloaded into tickd, this wraps SQLite's default VFS. Files in the working folder connect it to the test:
//
//   FILE.synced   what FILE held when it was last synced, and so all that a power cut is sure to leave
//   disk.fault    "KIND FIRST COUNT": that many operations of the kind fail, counting from 1 as the file
//   changes disk.hits     a byte for each operation that has failed
//
// The kinds: `read`, `write` and `sync` give an I/O error; `full` is a write that stops half way; `lie` is a
// sync that does nothing; `crash` is SIGKILL before a write, sync, truncation or deletion.

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string>

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

namespace {

bool strikes(std::string_view kind) {
  static std::mutex mutex;
  static std::string plan;
  static long operations = 0;

  const std::scoped_lock lock(mutex);
  std::string line;
  std::getline(std::ifstream("disk.fault"), line);
  if (line != plan) operations = 0;
  plan = line;
  std::string planned_kind;
  long first = 0;
  long count = 0;
  std::istringstream(plan) >> planned_kind >> first >> count;
  if (planned_kind != kind) return false;
  ++operations;
  if (operations < first || operations >= first + count) return false;
  std::ofstream("disk.hits", std::ios::app) << '.';
  return true;
}

void crash_if_planned() {
  if (strikes("crash")) raise(SIGKILL);
}

/// Follows the real VFS's own structure in memory, so that the methods left alone can be the real ones.
struct Wrapping {
  sqlite3_io_methods methods;
  const sqlite3_io_methods* real;
  const char* path;
};

sqlite3_vfs* real_vfs = nullptr;

Wrapping& wrapping_of(sqlite3_file* file) {
  return *reinterpret_cast<Wrapping*>(reinterpret_cast<char*>(file) + real_vfs->szOsFile);
}

const sqlite3_io_methods& real(sqlite3_file* file) { return *wrapping_of(file).real; }

std::string synced_path(const char* path) { return std::string(path) + ".synced"; }

/// In place, so that a kill half way leaves what a sync cut short would. It reads through SQLite, since
/// closing another descriptor of the file would drop the locks.
void copy_to_synced(sqlite3_file* file) {
  const int copy = open(synced_path(wrapping_of(file).path).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  sqlite3_int64 size = 0;
  real(file).xFileSize(file, &size);
  std::array<char, 65536> block{};
  for (sqlite3_int64 offset = 0; offset < size; offset += std::ssize(block)) {
    const int length = static_cast<int>(std::min<sqlite3_int64>(std::ssize(block), size - offset));
    real(file).xRead(file, block.data(), length, offset);
    if (write(copy, block.data(), static_cast<std::size_t>(length)) != length) std::abort();
  }
  if (ftruncate(copy, size) != 0) std::abort();
  close(copy);
}

int read_file(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
  return strikes("read") ? SQLITE_IOERR_READ : real(file).xRead(file, bytes, size, offset);
}

int write_file(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  crash_if_planned();
  if (strikes("write")) return SQLITE_IOERR_WRITE;
  if (!strikes("full")) return real(file).xWrite(file, bytes, size, offset);
  real(file).xWrite(file, bytes, size / 2, offset);
  return SQLITE_FULL;
}

int truncate_file(sqlite3_file* file, sqlite3_int64 size) {
  crash_if_planned();
  return real(file).xTruncate(file, size);
}

int sync_file(sqlite3_file* file, int /*flags*/) {
  crash_if_planned();
  if (strikes("sync")) return SQLITE_IOERR_FSYNC;
  if (!strikes("lie")) copy_to_synced(file);
  return SQLITE_OK;
}

int open_file(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* granted) {
  const int code = real_vfs->xOpen(real_vfs, path, file, flags, granted);
  if (code != SQLITE_OK || path == nullptr) return code;
  Wrapping& wrapping = wrapping_of(file);
  wrapping = {.methods = *file->pMethods, .real = file->pMethods, .path = path};
  wrapping.methods.xRead = read_file;
  wrapping.methods.xWrite = write_file;
  wrapping.methods.xTruncate = truncate_file;
  wrapping.methods.xSync = sync_file;
  file->pMethods = &wrapping.methods;
  return SQLITE_OK;
}

int delete_file(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
  crash_if_planned();
  const int code = real_vfs->xDelete(real_vfs, path, sync_folder);
  unlink(synced_path(path).c_str());
  return code;
}

[[gnu::constructor]] void install() {
  unsetenv("LD_PRELOAD");  // Jobs would inherit it.
  real_vfs = sqlite3_vfs_find(nullptr);
  static sqlite3_vfs faulty = *real_vfs;
  faulty.zName = "faulty";
  faulty.szOsFile += static_cast<int>(sizeof(Wrapping));
  faulty.xOpen = open_file;
  faulty.xDelete = delete_file;
  sqlite3_vfs_register(&faulty, 1);
}

}  // namespace
