#include "sqlite/file_identity.hpp"

#include <sys/stat.h>

#include "tickd/stable_hash.hpp"

namespace tickd::sqlite {

FileStamp FileStamp::of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return {.inode = status.st_ino,
          .size = status.st_size,
          .modified = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

FileIdentity::FileIdentity(const Connection& connection)
    : path_(connection.path()),
      wal_path_(path_ + "-wal"),
      inode_(FileStamp::of(path_).inode),
      wal_inode_(FileStamp::of(wal_path_).inode) {
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file_));
  remember();
}

FileIdentity::CheckpointMarks FileIdentity::read_marks() const {
  // The layout of the -shm file is documented at sqlite.org/walformat.html.
  constexpr int kRegionSize = 32768;
  constexpr std::size_t kSalts = 32 / 4;
  constexpr std::size_t kBackfill = 96 / 4;
  constexpr std::size_t kBackfillAttempted = 128 / 4;
  volatile void* region = nullptr;
  file_->pMethods->xShmMap(file_, 0, kRegionSize, 0, &region);
  if (region == nullptr) return {};
  const auto* words = static_cast<const volatile std::uint32_t*>(region);
  return {.salts = {words[kSalts], words[kSalts + 1]},
          .copied = words[kBackfill],
          .attempted = words[kBackfillAttempted]};
}

std::size_t FileIdentity::hash_content(std::int64_t size) const {
  // All of a usual file, and blocks from all over a large one, so that this takes a millisecond or two.
  constexpr std::int64_t kBlock = std::int64_t{32} * 1024;
  constexpr std::int64_t kMostBlocks = 128;
  const std::int64_t stride = kBlock * (1 + (size / (kBlock * kMostBlocks)));
  std::string block(kBlock, '\0');
  StableHash hash;
  for (std::int64_t offset = 0; offset < size; offset += stride) {
    file_->pMethods->xRead(file_, block.data(), kBlock, offset);  // It fills what is past the end with zeros.
    hash.add(std::hash<std::string>{}(block));
  }
  return hash.value();
}

void FileIdentity::remember() {
  marks_ = read_marks();  // First, so that a checkpoint that overlaps the rest shows as a later change.
  stamp_ = FileStamp::of(path_);
  content_ = hash_content(stamp_.size);
}

FileIdentity::Finding FileIdentity::check() {
  const FileStamp stamp = FileStamp::of(path_);
  if (stamp.inode == 0) return Finding::missing;
  if (stamp.inode != inode_) return Finding::replaced;
  if (!owns_wal()) return Finding::wal_removed;
  if (FileStamp::of(shm_path_).inode != shm_inode_) return Finding::shm_removed;
  if (stamp == stamp_ && read_marks() == marks_) return Finding::same;

  const bool differs = stamp.size != stamp_.size || hash_content(stamp.size) != content_;
  const bool checkpointed = read_marks() != marks_;
  const bool may_be_checkpointing = marks_.copied != marks_.attempted;
  if (differs && !checkpointed && !may_be_checkpointing) return Finding::overwritten;
  remember();
  if (checkpointed) return Finding::same;
  return may_be_checkpointing ? Finding::perhaps_touched : Finding::touched;
}

void FileIdentity::set_wal_aside() const {
  if (!owns_wal()) return;
  std::error_code ignored;
  if (FileStamp::of(wal_path_).size > 0) std::filesystem::rename(wal_path_, wal_path_ + ".replaced", ignored);
  std::filesystem::remove(wal_path_, ignored);
  std::filesystem::remove(shm_path_, ignored);
}

}  // namespace tickd::sqlite
