#pragma once

#include <functional>

#include "tickd/engine/store.hpp"

namespace tickd {

/// A row, with where it stands.
struct ListedTask {
  const TaskRow& row;
  const Task& task;
  std::string_view state;
  std::optional<Instant> next_at;
};

/// Visits every row in order of id. It needs no daemon: the rules that one would apply are applied here.
void list_tasks(Store& store, const Host& host, Instant now,
                const std::function<void(const ListedTask&)>& visit);

/// Appends the columns, `state`, `next_at` and `error` as one JSON object.
void append_json(std::string& out, const ListedTask& listed);

}  // namespace tickd
