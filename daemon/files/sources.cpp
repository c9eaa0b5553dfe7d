#include "files/sources.hpp"

#include "tickd/text.hpp"
#include "tickd/text_file.hpp"

namespace tickd {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

/// In a container, a file is as likely to be called app.cron.
bool cron_reads(std::string_view name, CrontabDialect dialect) {
  if (dialect == CrontabDialect::supercronic && (name.ends_with(".cron") || name.ends_with(".crontab")))
    return true;
  return std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; });
}

}  // namespace

std::string source_of(const fs::path& path) {
  std::error_code ignored;
  if (path == "-" || path == "/dev/stdin" || path.parent_path() == "/dev/fd" || is_fifo(path, ignored))
    return std::string(kPipedSource);
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

std::optional<std::string> read_input(const std::string& path, Remarks& remarks) {
  try {
    return read_text_file(path, kLargestTaskFileMebibytes);
  } catch (const InvalidValue& error) {
    remarks.push_back({.place = path, .text = error.what()});
    return std::nullopt;
  }
}

std::vector<std::string> crontabs_at(const std::string& path, CrontabDialect dialect, Remarks& remarks) {
  if (!is_folder(path)) return {path};
  std::vector<std::string> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || is_folder(entry.path())) continue;
    if (cron_reads(name, dialect)) {
      files.push_back(entry.path());
    } else {
      remarks.push_back({Remark::Kind::warning, entry.path(),
                         "skipped, as cron skips a name with more than letters, digits, - and _"});
    }
  }
  if (error) remarks.push_back({.place = path, .text = "cannot be read: " + error.message()});
  std::ranges::sort(files);
  return files;
}

TaskSet read_crontab_at(const std::string& path, std::string_view text, CrontabOptions options,
                        Remarks& remarks) {
  const fs::path source = source_of(path);
  const fs::path folder = source.parent_path();
  if (options.dialect == CrontabDialect::cron) {
    if (!options.system && (source == "/etc/crontab" || folder.filename() == "cron.d")) options.system = true;
    const bool is_spooled =
        folder.string().ends_with("/spool/cron/crontabs") || folder.string().ends_with("/spool/cron");
    if (options.run_as.empty() && is_spooled) options.run_as = source.filename();
  }
  TaskSet set = read_crontab(text, source == kPipedSource ? source.string() : path, options, remarks);
  set.source =
      source == kPipedSource && !options.run_as.empty() ? "stdin:" + options.run_as : source.string();
  return set;
}

std::vector<TaskSet> load_crontabs(const std::string& path, const CrontabOptions& options, TaskEditor* editor,
                                   Remarks& remarks) {
  std::vector<TaskSet> sets;
  for (const std::string& file : crontabs_at(path, options.dialect, remarks)) {
    if (const std::optional<std::string> text = read_input(file, remarks))
      sets.push_back(read_crontab_at(file, *text, options, remarks));
  }
  if (editor == nullptr || !is_folder(path)) return sets;
  const bool folder_is_empty = sets.empty();
  for (const std::string& source : editor->values_of(Column::source)) {
    std::error_code ignored;
    if (fs::path(source).parent_path() == source_of(path) &&
        cron_reads(fs::path(source).filename().string(), options.dialect) && !fs::exists(source, ignored)) {
      sets.push_back({.source = source, .is_crontab = true, .is_blank = folder_is_empty});
    }
  }
  return sets;
}

}  // namespace tickd
