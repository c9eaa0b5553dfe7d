#pragma once

#include "cli/command.hpp"
#include "cli/table.hpp"
#include "ops/json_forms.hpp"
#include "ops/task_set.hpp"

// What several commands print.
namespace tickd {

/// One object, which `add_members` fills.
void print_json(const std::function<void(JsonObject&)>& add_members);

/// Streams an array to standard output, an element on each line.
class JsonArrayPrinter {
 public:
  /// Gives the string to append the next element to.
  std::string& next();
  void finish();

 private:
  std::string out_ = "[";
  bool empty_ = true;
};

Colour colour_of(State state);
Colour colour_of(Status status);

/// Warns if nothing serves the database.
void tell_if_unserved(Catalog& catalog);

/// To standard error, as `PLACE: warning: text`. Returns the exit status that they call for.
int tell_remarks(const Remarks& remarks);

/// The schedule in words, and its next times.
void print_outlook(Catalog& catalog, const TaskView& view, const LocalTime& time);

void print_runs(const std::vector<RunRecord>& records, const LocalTime& time, bool with_tasks);

}  // namespace tickd
