#pragma once

#include "engine/workspace.hpp"

namespace tickd {

/// Brings this node's jobs into line with the open runs on record: at the start, and whenever the two may
/// have parted. Jobs that are still alive get their places before anything else starts.
class Recovery {
 public:
  explicit Recovery(Workspace& workspace) : workspace_(workspace) {}

  void request() { is_due_ = true; }

  /// The runs of a node that has gone get a look too.
  void note_departure(std::string node) { departed_.push_back(std::move(node)); }

  /// Does nothing unless it has been requested.
  void step();

 private:
  void recover_runs_of(const Progress& progress, std::unordered_set<RunId>& open);

  Workspace& workspace_;
  std::vector<std::string> departed_;
  bool is_due_ = true;
};

}  // namespace tickd
