#include "serve/crontab_watch.hpp"

#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>

#include "files/sources.hpp"
#include "ops/catalog.hpp"
#include "ops/sync.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// A change counts once it has stood for one look, so that a file is not read half written.
constexpr Duration kBetweenLooks = 500ms;

bool has_tasks_from(const Settings& settings) {
  const std::filesystem::path own = source_of(settings.crontab);
  return std::ranges::any_of(
      Catalog(settings).store().editor().values_of(Column::source),
      [&](const std::filesystem::path& source) { return source == own || source.parent_path() == own; });
}

}  // namespace

CrontabWatch::CrontabWatch(const Settings& settings, bool may_refuse, Report report)
    : settings_(settings), report_(std::move(report)) {
  if (settings.crontab == "-") throw Error("crontab: standard input cannot be watched; name a file");
  synced_stamp_ = stamp();
  const Result result = sync();
  if (result == Result::try_again) synced_stamp_.clear();
  if (may_refuse && result == Result::refused && !has_tasks_from(settings)) throw Error(last_problem_);
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

/// By `stat` and not by file events: a ConfigMap is swapped by a link further up the path.
std::string CrontabWatch::stamp() const {
  Remarks ignored;
  std::string text = "stamp";
  for (const std::string& path : crontabs_at(settings_.crontab, settings_.dialect, ignored)) {
    struct stat status{};
    stat(path.c_str(), &status);
    text += fmt::format(" {} {} {} {}.{}", path, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec);
  }
  return text;
}

CrontabWatch::Result CrontabWatch::sync() {
  const std::string name = settings_.crontab;
  Remarks remarks;
  SyncResult result;
  try {
    Catalog catalog(settings_);
    std::vector<TaskSet> sets =
        load_crontabs(name, {.dialect = settings_.dialect}, &catalog.store().editor(), remarks);
    result = sync_tasks(catalog.store(), catalog.host(), sets, {.prune = true, .take_over = true}, remarks);
    if (std::ranges::all_of(sets, &TaskSet::is_blank))
      remarks.push_back({Remark::Kind::warning, name, "has no jobs"});
  } catch (const std::exception& error) {
    if (std::exchange(last_problem_, error.what()) != error.what())
      report_(Level::error, fmt::format("cannot take up {} yet: {}", name, error.what()));
    return Result::try_again;
  }
  last_problem_.clear();
  for (const Remark& remark : remarks) {
    const bool is_error = remark.kind == Remark::Kind::error;
    if (remark.kind != Remark::Kind::note) report_(is_error ? Level::error : Level::warning, remark.line());
    if (is_error && last_problem_.empty()) last_problem_ = remark.line();
  }
  const bool is_sound = last_problem_.empty();
  report_(is_sound ? Level::info : Level::error,
          is_sound ? fmt::format("read {}: {}", name, result.summary())
                   : name + " was not taken up; the tasks stay as they were");
  return is_sound ? Result::done : Result::refused;
}

void CrontabWatch::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  for (std::string before = synced_stamp_;
       !sleeper.wait_for(lock, stop, kBetweenLooks, [&] { return stop.stop_requested(); });) {
    const std::string now = stamp();
    if (std::exchange(before, now) == now && now != synced_stamp_ && sync() != Result::try_again)
      synced_stamp_ = now;
  }
}

}  // namespace tickd
