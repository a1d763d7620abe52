#include "files/packing.h"

#include <bit>
#include <boost/describe.hpp>
#include <boost/mp11.hpp>

#include <ranges>

#include "files/baseline.h"
#include "files/rule_history.h"

namespace berth::files {

BOOST_DESCRIBE_STRUCT(Entry, (), (path, kind, mode, size, mtime, mtime_ns, target, has_links))
BOOST_DESCRIBE_STRUCT(Version, (), (kind, mode, size, mtime, digest))
BOOST_DESCRIBE_STRUCT(Listed, (), (path, version, stamp, settled))
BOOST_DESCRIBE_STRUCT(Step, (), (path, kind, replaces))
BOOST_DESCRIBE_STRUCT(Steps, (), (removals, copies))
BOOST_DESCRIBE_STRUCT(Problem, (), (path, message, fault, harmless))
BOOST_DESCRIBE_STRUCT(Receipt, (), (files, bytes, failures, problems))
BOOST_DESCRIBE_STRUCT(IgnoreFile, (), (rank, folder, above, text))
BOOST_DESCRIBE_STRUCT(IgnoreSources, (), (files, tracked))
BOOST_DESCRIBE_STRUCT(Synced, (), (path, version, modes, stamps, in_doubt, doubted_side, stamp_before))
BOOST_DESCRIBE_STRUCT(Baseline, (), (rules, paths, births))
BOOST_DESCRIBE_STRUCT(RuleHistory, (), (last, former, former_berth))

namespace {

static_assert(std::endian::native == std::endian::little);

template <class Value>
using MembersOf = boost::describe::describe_members<Value, boost::describe::mod_public>;

template <class Value>
void put(const Value& value, std::string& bytes) {
  if constexpr (std::is_scalar_v<Value>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    put(static_cast<std::uint32_t>(value.size()), bytes);
    bytes += value;
  } else if constexpr (std::ranges::range<Value>) {
    if constexpr (requires { value.capacity(); }) put(static_cast<std::uint32_t>(value.size()), bytes);
    for (const auto& item : value) put(item, bytes);
  } else {
    boost::mp11::mp_for_each<MembersOf<Value>>([&](auto member) { put(value.*member.pointer, bytes); });
  }
}

std::string_view take_bytes(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) fail(Fault::failed, "a list of files is cut short");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

template <class Value>
void take(Value& value, std::string_view& bytes) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = take_bytes(bytes, 1).front() != 0;
  } else if constexpr (std::is_scalar_v<Value>) {
    take_bytes(bytes, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (requires { value.capacity(); }) {
    std::uint32_t size = 0;
    take(size, bytes);
    if constexpr (std::is_same_v<Value, std::string>) {
      value = take_bytes(bytes, size);
    } else {
      if (size > most_listed) fail(Fault::too_large, "a listing is limited to {} paths", most_listed);
      value.reserve(std::min<size_t>(size, bytes.size()));
      while (value.size() < size) take(value.emplace_back(), bytes);
    }
  } else if constexpr (std::ranges::range<Value>) {
    for (auto& item : value) take(item, bytes);
  } else {
    boost::mp11::mp_for_each<MembersOf<Value>>([&](auto member) { take(value.*member.pointer, bytes); });
  }
}

}  // namespace

template <class Value>
std::string pack(const Value& value) {
  std::string bytes;
  put(value, bytes);
  return bytes;
}

template <class Value>
Value unpack(std::string_view bytes) {
  Value value{};
  take(value, bytes);
  if (!bytes.empty()) fail(Fault::failed, "a list of files has {} bytes too many", bytes.size());
  return value;
}

#define BERTH_PACKED(...)                        \
  template std::string pack(const __VA_ARGS__&); \
  template __VA_ARGS__ unpack(std::string_view);

BERTH_PACKED(std::uint64_t)
BERTH_PACKED(std::vector<std::string>)
BERTH_PACKED(std::vector<Digest>)
BERTH_PACKED(std::vector<Version>)
BERTH_PACKED(std::vector<Entry>)
BERTH_PACKED(Entry)
BERTH_PACKED(Listing)
BERTH_PACKED(Steps)
BERTH_PACKED(Problem)
BERTH_PACKED(Receipt)
BERTH_PACKED(IgnoreSources)
BERTH_PACKED(Baseline)
BERTH_PACKED(RuleHistory)

}  // namespace berth::files
