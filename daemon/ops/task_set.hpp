#pragma once

#include <algorithm>
#include <vector>

#include "tickd/engine/task_reader.hpp"
#include "tickd/error.hpp"

namespace tickd {

/// Something to tell of an input.
struct Remark {
  enum class Kind : std::uint8_t { note, warning, error };

  Kind kind = Kind::error;
  std::string place;  ///< As `FILE:LINE`.
  std::string text;

  /// As `PLACE: warning: text`. An error is not labelled.
  [[nodiscard]] std::string line() const;
};

inline constexpr std::array<std::string_view, 3> kRemarkKinds{"note", "warning", "error"};

using Remarks = std::vector<Remark>;

inline std::size_t count_errors(const Remarks& remarks) {
  return static_cast<std::size_t>(std::ranges::count(remarks, Remark::Kind::error, &Remark::kind));
}

/// The rows that one file asks for.
struct TaskSet {
  struct Entry {
    std::string place;
    TaskId id = 0;  ///< For an entry with no name.
    /// Only what is set, since a whole row is a kilobyte even when empty.
    std::vector<std::pair<Column, std::string>> values;

    [[nodiscard]] std::string_view operator[](Column column) const;
    [[nodiscard]] TaskRow row() const;
  };

  std::string source;
  /// A crontab's lines have no names, and say nothing of most columns.
  bool is_crontab = false;
  bool is_blank = false;  ///< It holds nothing at all, as a file that was cut short would.
  std::vector<Entry> entries;
};

/// Adds the task's error, or else what is valid in it but rarely meant.
void review_task(const Task& task, const TaskRow& row, std::string_view place, Instant now, Remarks& remarks);

/// Reviews every entry, with no database.
void review_alone(const TaskSet& set, const Host& host, Instant now, Remarks& remarks);

}  // namespace tickd
