#pragma once

#include <memory>

#include "tickd/engine/store.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {

struct SqliteOptions {
  enum class Mode : std::uint8_t {
    /// Creates or migrates both files, and pairs them.
    manage,
    /// Changes nothing. A missing task file is an error, and a missing state reads as empty.
    inspect,
  };

  Mode mode = Mode::manage;
  /// If set, these are checked whenever the task file is opened, as it is again after being replaced.
  std::optional<AccessRules> access;
  /// When the files are opened.
  Instant now;
};

/// The Store on a task file and its state file.
class SqliteStore : public Store {
 public:
  /// Throws StoreError or Error, and then has damaged nothing.
  static std::unique_ptr<SqliteStore> open(const DatabaseFiles& files, const SqliteOptions& options);

  /// Reads every page of both files. Throws StoreDamaged.
  virtual void check_integrity() = 0;

  /// The zone that the daemon last used for rows with none.
  virtual std::optional<std::string> default_zone() = 0;
  virtual void set_default_zone(std::string_view name) = 0;
};

}  // namespace tickd
