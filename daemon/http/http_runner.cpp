#include "http/http_runner.hpp"

#include <unordered_map>

#include <boost/asio/post.hpp>

#include "http/curl_loop.hpp"
#include "http/transfer.hpp"

namespace tickd {
namespace {

/// A server that has closed a connection under a request gets a new one for each call, for this long.
constexpr std::chrono::hours kDistrust{24};

class HttpRunner final : public Runner {
 public:
  HttpRunner(boost::asio::io_context& io, Log& log, const JobOptions& options)
      : io_(io), log_(log), options_(options) {}

  /// libcurl wants a transfer removed before it is freed.
  ~HttpRunner() override {
    for (const auto& [run, call] : calls_) {
      if (call.transfer && !call.stopped) loop_->remove(call.transfer->handle());
    }
  }

  void start(Job job, JobListener& listener) override {
    const RunId run = job.run;
    Call& call = calls_[run];
    call.listener = &listener;
    try {
      if (!loop_)
        loop_.emplace(io_, options_.max_running,
                      [this](CURL* handle, CURLcode result) { on_done(handle, result); });
      JobOutput output(log_, job, listener, options_.output_limit);
      Transfer& transfer = call.transfer.emplace(std::move(job), options_.heritage, std::move(output));
      if (closes_unannounced(transfer)) transfer.use_own_connection();
      loop_->add(transfer.handle());
    } catch (const Error& error) {
      finish_later(run, {.detail = std::string("could not start: ") + error.what()});
    }
  }

  /// A call dies with the daemon, so there is nothing to find again.
  std::optional<std::string> identify(RunId /*run*/) override { return ""; }
  Adoption adopt(const Job& /*job*/, std::string_view /*process*/, JobListener& /*listener*/) override {
    return Adoption::gone;
  }

  Output output_so_far(RunId run) override {
    const std::optional<Transfer>& transfer = calls_.at(run).transfer;
    return transfer ? transfer->output_so_far() : Output{};
  }

  void stop(RunId run) override {
    const auto found = calls_.find(run);
    if (found == calls_.end() || !found->second.transfer || std::exchange(found->second.stopped, true))
      return;
    loop_->remove(found->second.transfer->handle());
    boost::asio::post(io_, [this, run] { finish(run, calls_.at(run).transfer->with_output({})); });
  }

 private:
  struct Call {
    JobListener* listener = nullptr;
    std::optional<Transfer> transfer;
    bool stopped = false;
  };

  bool closes_unannounced(const Transfer& transfer) {
    if (abrupt_servers_.empty()) return false;
    const SteadyTime now = std::chrono::steady_clock::now();
    std::erase_if(abrupt_servers_, [&](const auto& entry) { return now - entry.second > kDistrust; });
    return abrupt_servers_.contains(transfer.server());
  }

  void on_done(CURL* handle, CURLcode result) {
    Transfer& transfer = Transfer::of(handle);
    if (transfer.met_closing_connection())
      abrupt_servers_[transfer.server()] = std::chrono::steady_clock::now();
    std::optional<Outcome> outcome = transfer.conclude(result);
    outcome ? finish(transfer.run(), std::move(*outcome)) : loop_->add(handle);
  }

  void finish_later(RunId run, Outcome outcome) {
    boost::asio::post(io_, [this, run, outcome = std::move(outcome)] { finish(run, outcome); });
  }

  void finish(RunId run, Outcome outcome) {
    JobListener& listener = *calls_.at(run).listener;
    calls_.erase(run);
    listener.job_ended(run, std::move(outcome));
  }

  boost::asio::io_context& io_;
  Log& log_;
  const JobOptions& options_;
  std::optional<CurlLoop> loop_;
  std::unordered_map<RunId, Call> calls_;
  std::unordered_map<std::string, SteadyTime> abrupt_servers_;
};

}  // namespace

std::unique_ptr<Runner> make_http_runner(boost::asio::io_context& io, Log& log, const JobOptions& options) {
  return std::make_unique<HttpRunner>(io, log, options);
}

}  // namespace tickd
