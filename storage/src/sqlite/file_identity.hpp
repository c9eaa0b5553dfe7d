#pragma once

#include <array>
#include <compare>

#include "sqlite/connection.hpp"

namespace tickd::sqlite {

/// What `stat` says of a path; all zero if nothing is there.
struct FileStamp {
  static FileStamp of(const std::string& path);

  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified = 0;

  bool operator==(const FileStamp&) const = default;
};

/// Notices what is done to a WAL database behind SQLite's back, which SQLite itself never reports. It does
/// not open the files: closing one would drop the process's locks on it.
class FileIdentity {
 public:
  enum class Finding : std::uint8_t {
    same,
    perhaps_touched,  ///< Written to, most likely by a checkpoint that is under way.
    touched,          ///< Written to by something else, though it looks as before.
    missing,
    replaced,     ///< Another file has its name.
    overwritten,  ///< Another file's bytes were copied into it.
    wal_removed,
    shm_removed,  ///< Others' commits are in the -wal, and can no longer be seen.
  };

  /// The connection must have read from the file.
  explicit FileIdentity(const Connection& connection);

  Finding check();

  /// Whether the -wal beside the path is still the one that this connection uses.
  [[nodiscard]] bool owns_wal() const { return FileStamp::of(wal_path_).inode == wal_inode_; }

  /// SQLite would lay the old file's -wal over the new file. This renames it to `-wal.replaced`.
  void set_wal_aside() const;

 private:
  /// Moves with every checkpoint, which is the only time SQLite writes the main file.
  struct CheckpointMarks {
    std::array<std::uint32_t, 2> salts{};
    std::uint32_t copied = 0;
    std::uint32_t attempted = 0;

    bool operator==(const CheckpointMarks&) const = default;
  };

  [[nodiscard]] CheckpointMarks read_marks() const;
  [[nodiscard]] std::size_t hash_content(std::int64_t size) const;
  void remember();

  std::string path_;
  std::string wal_path_;
  std::string shm_path_ = path_ + "-shm";
  sqlite3_file* file_ = nullptr;
  std::uint64_t inode_;
  std::uint64_t wal_inode_;
  std::uint64_t shm_inode_ = FileStamp::of(shm_path_).inode;
  CheckpointMarks marks_;
  FileStamp stamp_;
  std::size_t content_ = 0;
};

}  // namespace tickd::sqlite
