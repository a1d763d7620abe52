#include "cli/asciicast.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>

#include "base/text.h"

namespace berth {

std::string Asciicast::event(std::string_view kind, std::string_view data) {
  std::string lines;
  if (!std::exchange(begun_, true)) {
    lines = fmt::format(R"({{"version":2,"width":{},"height":{},"timestamp":{}}})", size_.cols, size_.rows,
                        first_ms_ / 1000) +
            '\n';
  }
  if (data.empty()) return lines;
  const std::string text = boost::json::serialize(boost::json::string_view(to_valid_utf8(data)));
  return lines + fmt::format("[{}.{:03},\"{}\",{}]\n", elapsed_ms_ / 1000, elapsed_ms_ % 1000, kind, text);
}

std::string Asciicast::lines_for(Frame frame) {
  if (frame.type == FrameType::time) {
    const auto now = static_cast<std::int64_t>(decode_number(frame.payload) & INT64_MAX);
    if (first_ms_ == 0) first_ms_ = now;
    elapsed_ms_ = std::max(elapsed_ms_, now - first_ms_);
  } else if (frame.type == FrameType::resized) {
    size_ = decode_size(frame.payload);
    if (begun_) return event("r", fmt::format("{}x{}", size_.cols, size_.rows));
  } else if (frame.type == FrameType::gap) {
    return event("m", "output is missing here");
  } else if (frame.type == FrameType::out || frame.type == FrameType::err) {
    std::string& held = held_.at(frame.type == FrameType::err ? 1 : 0);
    std::string text = std::exchange(held, {}).append(frame.payload);
    held = text.substr(text.size() - incomplete_utf8_suffix(text));
    text.resize(text.size() - held.size());
    return event("o", from_terminal_ ? text : boost::replace_all_copy(text, "\n", "\r\n"));
  }
  return {};
}

std::string Asciicast::finish() { return event("o", held_[0] + held_[1]); }

}  // namespace berth
