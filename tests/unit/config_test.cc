#include "daemon/config.h"

#include "checks.h"

namespace berth::test {
namespace {

TEST(Config, MayBeEmpty) {
  for (const char* text : {"", "\n\n", "# nothing\n", "---\n", "\xef\xbb\xbf"}) {
    const Config config = parse_config(text, "config.yaml");
    EXPECT_EQ(config.limits.memory_mb.value, 4096);
    EXPECT_FALSE(config.limits.memory_mb.required);
    EXPECT_EQ(config.abandon_after, std::chrono::minutes(5));
  }
}

TEST(Config, IsReadAsEditorsSaveIt) {
  const Config config =
      parse_config("\xef\xbb\xbfmemory: 2G  # plenty\r\n\r\nlisten: \"localhost:9000\"\r\ncpus: 3", "config.yaml");
  EXPECT_EQ(config.limits.memory_mb.value, 2048);
  EXPECT_TRUE(config.limits.memory_mb.required);
  EXPECT_EQ(config.limits.cpus.value, 3);
  EXPECT_EQ(config.listen.value_or(TcpAddress{}).text(), "127.0.0.1:9000");
}

TEST(Config, NamesTheLineAndKeyOfAMistake) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"\nmemroy: 1G", "config.yaml:2: memroy: no such setting; there are listen"},
           {"cpus: 1\ncpus: 2", "config.yaml:2: cpus: it is set twice"},
           {"cpus: [1]", "config.yaml:1: cpus: one value"},
           {"memory:", "config.yaml:1: memory: one value"},
           {"memory: 1", "config.yaml:1: memory: a sandbox has 16 to"},
           {"abandon_after: 5", "config.yaml:1: abandon_after: \"5\" is not a duration"},
           {"listen: all:80", "config.yaml:1: listen: \"all\" is not an IP address"},
           {"tls_by_proxy: maybe", "config.yaml:1: tls_by_proxy: it is true or false"},
           {"hosts: [https://a.test]", "config.yaml:1: hosts: \"https://a.test\" is not a name"},
           {"origins: [a.test]", "config.yaml:1: origins: \"a.test\" is not an origin"},
           {"# limits\rcpus: 2\r", "config.yaml has lines that end in CR alone"},
           {"pools: debian", "config.yaml:1: pools: it is a list"},
           {"pools: [debian]", "config.yaml:1: pools: each has settings of its own"},
           {"pools:\n- size: 0", "config.yaml:1: pools: size: \"0\" is not a whole number"},
           {"pools:\n- sise: 1", "config.yaml:1: pools: sise: no such setting; there are image"},
           {"cpus=2", "config.yaml:1: \"cpus=2\" is not of the form"},
           {"cpus: 1\n  memory: 1G", "config.yaml:2: "}}) {
    EXPECT_THAT([&] { parse_config(text, "config.yaml"); }, fails_with(message));
  }
}

}  // namespace
}  // namespace berth::test
