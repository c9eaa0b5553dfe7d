#pragma once

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "ops/catalog.hpp"

namespace tickd::web {

/// Counts this daemon's runs as they happen, and reads the rest from the database at each scrape.
class Metrics {
 public:
  explicit Metrics(std::size_t most_tasks);

  /// For each change to a run.
  void observe(const Run& run);

  /// In Prometheus's text format. Any thread may call it.
  std::string scrape(Catalog& catalog, bool is_healthy) const;

 private:
  std::size_t most_tasks_;
  prometheus::Registry registry_;
  std::map<Status, prometheus::Counter*> runs_;
  prometheus::Histogram& lateness_;
  prometheus::Histogram& durations_;
};

}  // namespace tickd::web
