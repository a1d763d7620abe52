#include "daemon/config.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/limits.h"
#include "image/tools.h"
#include "net/url.h"

namespace berth {
namespace {

std::int64_t whole_number(const std::string& text) {
  const auto number = parse_number<int>(text);
  if (!number || *number <= 0) fail(Fault::invalid, "\"{}\" is not a whole number above zero", text);
  return *number;
}

std::int64_t mebibytes(const std::string& text) { return static_cast<std::int64_t>(parse_size(text, mib)); }

std::string text_of(const YAML::Node& value) {
  if (!value.IsScalar()) fail(Fault::invalid, "one value must follow the colon");
  return value.Scalar();
}

template <class Target>
struct Setting {
  std::string_view key;
  void (*apply)(Target& target, const std::string& value);
  void (*apply_to_list)(Target& target, const YAML::Node& item) = nullptr;
};

template <class Target, size_t count>
void apply(const std::array<Setting<Target>, count>& settings, Target& target, const std::string& key,
           const YAML::Node& value) {
  const auto* setting = std::ranges::find(settings, key, &Setting<Target>::key);
  if (setting == settings.end()) {
    std::vector<std::string> known;
    known.reserve(settings.size());
    for (const auto& other : settings) known.emplace_back(other.key);
    fail(Fault::invalid, "no such setting; there are {}", join(known, ", "));
  }
  if (setting->apply != nullptr) return setting->apply(target, text_of(value));
  if (!value.IsSequence() && !value.IsNull()) fail(Fault::invalid, "it is a list, with a dash before each item");
  for (const YAML::Node& item : value) setting->apply_to_list(target, item);
}

using Text = const std::string&;

constexpr auto pool_settings = std::to_array<Setting<PoolSettings>>({
    {"image", [](PoolSettings& pool, Text value) { pool.like.image = image_name(value); }},
    {"size", [](PoolSettings& pool, Text value) { pool.size = whole_number(value); }},
    {"cpus", [](PoolSettings& pool, Text value) { pool.like.cpus = static_cast<int>(whole_number(value)); }},
    {"memory", [](PoolSettings& pool, Text value) { pool.like.memory_mb = mebibytes(value); }},
    {"disk",
     [](PoolSettings& pool, Text value) { pool.like.disk_gb = static_cast<std::int64_t>(parse_size(value, gib)); }},
});

void add_pool(Config& config, const YAML::Node& item) {
  if (!item.IsMap()) fail(Fault::invalid, "each has settings of its own, as in \"- {{image: debian, size: 2}}\"");
  PoolSettings& pool = config.pools.emplace_back(CreateRequest{.runtime = "qemu"});
  for (const auto& entry : item) {
    try {
      apply(pool_settings, pool, entry.first.Scalar(), entry.second);
    } catch (const Error& error) {
      fail(Fault::invalid, "{}: {}", entry.first.Scalar(), error.what());
    }
  }
  if (pool.size > PoolSettings::largest) fail(Fault::invalid, "size: it is at most {}", PoolSettings::largest);
  limits_for(pool.like, {});
}

void add_host(Config& config, const YAML::Node& item) {
  const auto name = Authority::parse(text_of(item));
  if (!name || name->port) fail(Fault::invalid, "\"{}\" is not a name like berth.example.org", text_of(item));
  config.hosts.push_back(name->host);
}

void add_origin(Config& config, const YAML::Node& item) {
  const std::string origin = lower_case(text_of(item));
  const size_t mark = origin.find("://");
  if (mark == std::string::npos || !Authority::parse(origin.substr(mark + 3))) {
    fail(Fault::invalid, "\"{}\" is not an origin like https://app.example.org", origin);
  }
  config.origins.push_back(origin);
}

void add_registry(Config& config, const YAML::Node& item) {
  if (!Authority::parse(text_of(item)))
    fail(Fault::invalid, "\"{}\" is not like ghcr.io or mirror:5000", text_of(item));
  config.registries.push_back(lower_case(text_of(item)));
}

constexpr auto settings = std::to_array<Setting<Config>>({
    {"listen", [](Config& config, Text value) { config.listen = TcpAddress::parse(value); }},
    {"tls_certificate", [](Config& config, Text value) { config.tls_certificate = value; }},
    {"tls_key", [](Config& config, Text value) { config.tls_key = value; }},
    {"tls_by_proxy",
     [](Config& config, Text value) {
       if (value != "true" && value != "false") fail(Fault::invalid, "it is true or false");
       config.tls_by_proxy = value == "true";
     }},
    {"hosts", nullptr, add_host},
    {"origins", nullptr, add_origin},
    {"registries", nullptr, add_registry},
    {"oci_runtime", [](Config& config, Text value) { config.oci_runtime = value; }},
    {"runtime",
     [](Config& config, Text value) {
       if (value != "container" && value != "qemu") fail(Fault::invalid, "it is container or qemu");
       config.runtime = value;
     }},
    {"network",
     [](Config& config, Text value) {
       if (value != "open" && value != "none") fail(Fault::invalid, "it is open or none");
       config.network_is_open = value == "open";
     }},
    {"kernel", [](Config& config, Text value) { config.kernel = value; }},
    {"debian_mirror", [](Config& config, Text value) { config.debian_mirror = value; }},
    {"abandon_after", [](Config& config, Text value) { config.abandon_after = parse_duration(value); }},
    {"cpus",
     [](Config& config, Text value) {
       if (value != "all") config.limits.cpus = {whole_number(value), true};
     }},
    {"memory", [](Config& config, Text value) { config.limits.memory_mb = {mebibytes(value), true}; }},
    {"processes", [](Config& config, Text value) { config.limits.processes = {whole_number(value), true}; }},
    {"max_sandboxes", [](Config& config, Text value) { config.caps.sandboxes = whole_number(value); }},
    {"max_cpus_total", [](Config& config, Text value) { config.caps.cpus_total = whole_number(value); }},
    {"max_cpus_each", [](Config& config, Text value) { config.caps.cpus_each = whole_number(value); }},
    {"max_memory_total", [](Config& config, Text value) { config.caps.memory_mb_total = mebibytes(value); }},
    {"max_memory_each", [](Config& config, Text value) { config.caps.memory_mb_each = mebibytes(value); }},
    {"pools", nullptr, add_pool},
});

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
        if (key == "registries") config.registries.clear();
        apply(settings, config, key, entry.second);
        validate(config.limits);
      } catch (const Error& error) {
        fail(Fault::invalid, "{}:{}: {}: {}", file, entry.first.Mark().line + 1, printable(key),
             printable(error.what()));
      }
    }
  }
  return config;
}

void require_safe_listener(const Config& config) {
  if (config.tls_certificate.empty() != config.tls_key.empty()) {
    fail(Fault::invalid, "config.yaml must set both tls_certificate and tls_key, or neither");
  }
  if (!config.listen || config.listen->is_loopback() || !config.tls_key.empty() || config.tls_by_proxy) return;
  fail(Fault::invalid,
       "{} is not on loopback, so it needs TLS; in config.yaml, set tls_certificate and tls_key, or "
       "\"tls_by_proxy: true\" if a proxy provides it",
       config.listen->text());
}

}  // namespace berth
