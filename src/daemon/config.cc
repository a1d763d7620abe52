#include "daemon/config.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/limits.h"

namespace berth {
namespace {

std::int64_t whole_number(const std::string& text) {
  const auto number = parse_number<std::int64_t>(text);
  if (!number || *number <= 0) fail(Fault::invalid, "\"{}\" is not a whole number above zero", text);
  return *number;
}

struct Setting {
  std::string_view key;
  void (*apply)(Config& config, const std::string& value);
};

constexpr std::array<Setting, 9> settings{{
    {"listen", [](Config& config, const std::string& value) { config.listen = parse_listen_address(value); }},
    {"oci_runtime", [](Config& config, const std::string& value) { config.oci_runtime = value; }},
    {"runtime",
     [](Config& config, const std::string& value) {
       if (value != "container" && value != "qemu") fail(Fault::invalid, "it is container or qemu");
       config.runtime = value;
     }},
    {"kernel", [](Config& config, const std::string& value) { config.kernel = value; }},
    {"debian_mirror", [](Config& config, const std::string& value) { config.debian_mirror = value; }},
    {"abandon_after", [](Config& config, const std::string& value) { config.abandon_after = parse_duration(value); }},
    {"cpus",
     [](Config& config, const std::string& value) {
       if (value != "all") config.limits.cpus = {whole_number(value), true};
     }},
    {"memory",
     [](Config& config, const std::string& value) {
       config.limits.memory_mb = {static_cast<std::int64_t>(parse_size(value, mib)), true};
     }},
    {"processes",
     [](Config& config, const std::string& value) { config.limits.processes = {whole_number(value), true}; }},
}};

void apply(Config& config, const std::string& key, const YAML::Node& value) {
  const auto* setting = std::ranges::find(settings, key, &Setting::key);
  if (setting == settings.end()) {
    std::vector<std::string> known;
    known.reserve(settings.size());
    for (const Setting& other : settings) known.emplace_back(other.key);
    fail(Fault::invalid, "no such setting; there are {}", join(known, ", "));
  }
  if (!value.IsScalar()) fail(Fault::invalid, "one value must follow the colon");
  setting->apply(config, value.Scalar());
  validate(config.limits);
}

std::string line_of(std::string_view text, int index) {
  for (; index > 0; --index) text = cut(text, '\n').second;
  return printable(trim(cut(text, '\n').first).substr(0, 80));
}

}  // namespace

Config parse_config(const std::string& text, std::string_view file) {
  require_line_feeds(text, file);
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    fail(Fault::invalid, "{}:{}: {} in \"{}\"", file, error.mark.line + 1, printable(error.msg),
         line_of(text, error.mark.line));
  }

  Config config;
  std::set<std::string> seen;
  for (const YAML::Node& document : documents) {
    if (document.IsNull()) continue;
    if (!document.IsMap()) {
      const int line = document.Mark().line;
      fail(Fault::invalid, R"({}:{}: "{}" is not of the form "key: value")", file, line + 1, line_of(text, line));
    }
    for (const auto& entry : document) {
      const std::string key = entry.first.Scalar();
      try {
        if (!seen.insert(key).second) fail(Fault::invalid, "it is set twice");
        apply(config, key, entry.second);
      } catch (const Error& error) {
        fail(Fault::invalid, "{}:{}: {}: {}", file, entry.first.Mark().line + 1, printable(key),
             printable(error.what()));
      }
    }
  }
  return config;
}

TcpAddress parse_listen_address(std::string_view text) {
  TcpAddress address = TcpAddress::parse(text);
  if (!address.is_loopback()) {
    fail(Fault::invalid, "{} is not on loopback; to reach berthd from elsewhere, forward its port with ssh -L", text);
  }
  return address;
}

}  // namespace berth
