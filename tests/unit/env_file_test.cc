#include "cli/env_file.h"

#include "checks.h"

namespace berth::test {
namespace {

Environment read_env_file(std::string_view text) {
  Environment environment;
  add_env_file(environment, text, ".env", [](const std::string& name) {
    return name == "OWN" ? std::optional<std::string>("mine") : std::nullopt;
  });
  return environment;
}

TEST(EnvFile, TakesTheUsualForms) {
  EXPECT_EQ(read_env_file("# note\n\nexport A=1\nB = two words # note\nC=a=b#c\nD=\nOWN\nUNSET\nE='$A \" #'\n"
                          "F=\"say \\\"hi\\\"\nagain\""),
            (Environment{{"A", "1"},
                         {"B", "two words"},
                         {"C", "a=b#c"},
                         {"D", ""},
                         {"E", "$A \" #"},
                         {"F", "say \"hi\"\nagain"},
                         {"OWN", "mine"}}));
}

TEST(EnvFile, IsReadAsEditorsSaveIt) {
  EXPECT_EQ(read_env_file("\xef\xbb\xbfX=1\r\n\r\nY=\"a\r\nb\"\r\n"), (Environment{{"X", "1"}, {"Y", "a\nb"}}));
}

TEST(EnvFile, NamesTheLineOfAMistake) {
  EXPECT_THAT([] { read_env_file("A=1\nB=\"open\n"); }, fails_with(".env:2: the quote is not closed"));
  EXPECT_THAT([] { read_env_file("\n\nnot a name=1"); }, fails_with(".env:3: \"not a name\""));
  EXPECT_THAT([] { read_env_file("# note\rA=1\r"); }, fails_with("CR alone"));
  EXPECT_THAT([] { read_env_file(std::string_view("A\0=\0", 4)); }, fails_with("UTF-16"));
}

}  // namespace
}  // namespace berth::test
