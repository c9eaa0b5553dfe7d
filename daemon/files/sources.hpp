#pragma once

#include <filesystem>

#include "files/crontab_reader.hpp"
#include "tickd/storage/task_editor.hpp"

// From paths to the sets of tasks that they hold.
namespace tickd {

inline constexpr std::size_t kLargestTaskFileMebibytes = 256;

/// Starts the `source` of what comes down any pipe, which may be another file each time.
inline constexpr std::string_view kPipedSource = "stdin";

/// What the `source` column says for a path. Links are not followed: a ConfigMap or a deploy changes their
/// targets.
std::string source_of(const std::filesystem::path& path);

/// Reads a file, or standard input for `-`. If it cannot, adds an error.
std::optional<std::string> read_input(const std::string& path, Remarks& remarks);

/// The file itself, or the files of a folder that cron would read.
std::vector<std::string> crontabs_at(const std::string& path, CrontabDialect dialect, Remarks& remarks);

/// As `read_crontab`, with what the path says of accounts.
TaskSet read_crontab_at(const std::string& path, std::string_view text, CrontabOptions options,
                        Remarks& remarks);

/// A set for each of the path's crontabs. With an editor, also an empty one for each file that a folder has
/// lost.
std::vector<TaskSet> load_crontabs(const std::string& path, const CrontabOptions& options, TaskEditor* editor,
                                   Remarks& remarks);

}  // namespace tickd
