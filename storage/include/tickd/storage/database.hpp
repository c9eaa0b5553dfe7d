#pragma once

#include <memory>
#include <string>

#include "tickd/engine/store.hpp"
#include "tickd/storage/records.hpp"
#include "tickd/storage/task_editor.hpp"

namespace tickd {

/// Whether the `db` setting is an address, which must then be PostgreSQL's, rather than the path of a task
/// file.
inline bool is_url(std::string_view location) { return location.find("://") != std::string_view::npos; }

/// For showing: a full path, or an address with no password. Throws Error.
std::string database_name(const std::string& location);

/// A Store with what people need of it too.
class Database : public Store {
 public:
  /// Changes nothing but through `editor`. Throws Error if there is no such database.
  static std::unique_ptr<Database> inspect(const std::string& location);

  /// Creates the database or upgrades it, and checks it. Throws Error.
  static void prepare(const std::string& location);

  /// Throws Error if it cannot be reached, or is from a newer tickd. It need not have been prepared.
  static void check_usable(const std::string& location);

  /// By the clock that its nodes go by, as of the last `refresh` or later.
  virtual Instant now() = 0;

  /// Throws StoreDamaged.
  virtual void check_integrity() = 0;

  /// For one that inspects: the engine's own connection would not notice its edits.
  virtual TaskEditor& editor() = 0;

  /// Valid until the next `refresh`.
  virtual Records& records() = 0;
};

struct Moved {
  std::int64_t tasks = 0;
  std::int64_t runs = 0;
};

/// Copies a task file and its state to an empty PostgreSQL database, and marks the file so that it is not
/// served again. Throws Error, and then has done neither.
Moved move_to_postgres(const std::string& task_file, const std::string& url);

}  // namespace tickd
