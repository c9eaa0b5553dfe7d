#include "serve/handover.hpp"

#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace tickd {
namespace {

using Json = nlohmann::json;

/// Holds the number of a descriptor, whose file has the rest in CBOR: JSON cannot hold all that jobs print.
constexpr const char* kVariable = "TICKD_HANDOVER";

int pass(const Descriptor& descriptor) {
  fcntl(descriptor.get(), F_SETFD, 0);
  return descriptor.get();
}

Descriptor take(int number) {
  fcntl(number, F_SETFD, FD_CLOEXEC);
  return Descriptor(number);
}

Json encode(const Handover& handover) {
  Json jobs = Json::array();
  for (const auto& [speaker, pid, pipe, output] : handover.jobs) {
    jobs.push_back({{"task_id", speaker.task_id},
                    {"task", speaker.task},
                    {"run", speaker.run},
                    {"pid", pid},
                    {"pipe", pass(pipe)},
                    {"output", output.bytes},
                    {"cut_at", output.cut_at},
                    {"cut_bytes", output.cut_bytes}});
  }
  return {{"program", handover.program},      {"lock", pass(handover.title.lock)},
          {"node", handover.title.node.name}, {"token", handover.title.node.token},
          {"warden", pass(handover.warden)},  {"jobs", std::move(jobs)}};
}

Handover decode(const Json& json) {
  Handover handover{
      .program = json.at("program"),
      .is_reload = true,
      .title = {.lock = take(json.at("lock")), .node = {.name = json.at("node"), .token = json.at("token")}},
      .warden = take(json.at("warden"))};
  for (const Json& job : json.at("jobs")) {
    handover.jobs.push_back(
        {.speaker = {.task_id = job.at("task_id"), .task = job.at("task"), .run = job.at("run")},
         .pid = job.at("pid"),
         .pipe = take(job.at("pipe")),
         .output = {
             .bytes = job.at("output"), .cut_at = job.at("cut_at"), .cut_bytes = job.at("cut_bytes")}});
  }
  return handover;
}

}  // namespace

Handover Handover::receive() {
  const char* number = std::getenv(kVariable);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  const auto* const invoked_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (number == nullptr) return {.program = std::filesystem::absolute(invoked_as)};
  const Descriptor file(std::stoi(number));
  unsetenv(kVariable);
  std::vector<std::uint8_t> bytes(
      static_cast<std::size_t>(std::max<off_t>(0, lseek(file.get(), 0, SEEK_END))));
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw Error("cannot read the handover: " + errno_text());
  return decode(Json::from_cbor(bytes));
}

void Handover::exec(const std::vector<std::string>& arguments) const {
  const std::vector<std::uint8_t> bytes = Json::to_cbor(encode(*this));
  const Descriptor file(memfd_create("handover", 0));
  if (write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
    throw Error("cannot write the handover: " + errno_text());
  setenv(kVariable, std::to_string(file.get()).c_str(), 1);
  std::vector<std::string> words = arguments;
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  for (const char* path : {program.c_str(), "/proc/self/exe"}) execv(path, argv.data());
  throw Error(fmt::format("cannot run {}: {}", program, errno_text()));
}

}  // namespace tickd
