#include "tickd/engine/output.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tickd {

std::string Output::text(std::uint64_t seen) const {
  if (seen >= printed()) return "";
  if (cut_bytes == 0 || seen >= cut_at + cut_bytes) return bytes.substr(seen - cut_bytes);
  const std::string_view head = std::string_view(bytes).substr(0, cut_at);
  return fmt::format("{}\n[tickd: {} bytes cut here]\n{}", head.substr(std::min<std::uint64_t>(seen, cut_at)),
                     cut_at + cut_bytes - std::max<std::uint64_t>(seen, cut_at),
                     std::string_view(bytes).substr(cut_at));
}

void OutputCapture::resume(const Output& earlier) {
  const std::string_view bytes = earlier.bytes;
  append(bytes.substr(0, earlier.cut_at));
  if (earlier.cut_bytes > 0) {
    head_limit_ = head_.size();
    tail_.clear();
    total_ += earlier.cut_bytes;
  }
  append(bytes.substr(earlier.cut_at));
}

void OutputCapture::append(std::string_view bytes) {
  total_ += bytes.size();
  const std::string_view for_head = bytes.substr(0, head_limit_ - head_.size());
  head_ += for_head;
  bytes.remove_prefix(for_head.size());
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), tail_limit_));
  if (tail_.size() > 2 * tail_limit_) tail_.erase(0, tail_.size() - tail_limit_);
}

Output OutputCapture::so_far() const {
  Output output{.bytes = head_, .cut_at = head_.size()};
  output.bytes.append(tail_, tail_.size() - std::min(tail_.size(), tail_limit_));
  if (!output.bytes.empty()) output.cut_bytes = total_ - output.bytes.size();
  return output;
}

}  // namespace tickd
