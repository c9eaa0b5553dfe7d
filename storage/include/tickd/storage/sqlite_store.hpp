#pragma once

#include <memory>

#include "tickd/storage/database.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {

struct SqliteOptions {
  enum class Mode : std::uint8_t {
    /// Creates or migrates both files, and pairs them.
    manage,
    /// Changes nothing but through `editor`. A missing task file is an error, and a missing state reads as
    /// empty.
    inspect,
  };

  Mode mode = Mode::manage;
  /// If set, these are checked whenever the task file is opened, as it is again after being replaced.
  std::optional<AccessRules> access;
  /// When the files are opened.
  Instant now;
};

/// The Store on a task file and its state file.
class SqliteStore : public Database {
 public:
  /// Throws StoreError or Error, and then has damaged nothing.
  static std::unique_ptr<SqliteStore> open(const DatabaseFiles& files, const SqliteOptions& options);

  /// Throws StoreError if a file that is there is no database, or is from a newer tickd.
  static void check_not_newer(const DatabaseFiles& files);

  /// Copies the task file and then the state, so that the copy never lacks the record of a run. Neither file
  /// may exist.
  virtual void copy_to(const DatabaseFiles& copy) = 0;
};

}  // namespace tickd
