#include "terminal/replies.h"

#include <array>

#include "base/text.h"
#include "checks.h"

namespace berth::test {
namespace {

using terminal::without_replies;

constexpr auto terminal_replies = std::to_array<std::string_view>({"\x1b[12;40R",
                                                                   "\x1b[?12;40R",
                                                                   "\x1b[?12;40;1R",
                                                                   "\x1b[0n",
                                                                   "\x1b[?997;2n",
                                                                   "\x1b[?62;22c",
                                                                   "\x1b[>41;390;0c",
                                                                   "\x1b[4;2$y",
                                                                   "\x1b[?2026;2$y",
                                                                   "\x1b[?31u",
                                                                   "\x1b[>4;2m",
                                                                   "\x1b[4;600;800t",
                                                                   "\x1b[6;16;8t",
                                                                   "\x1b[8;24;80t",
                                                                   "\x1b]4;1;rgb:cd/00/00\a",
                                                                   "\x1b]10;rgb:ff/ff/ff\x1b\\",
                                                                   "\x1b]11;rgb:00/00/00\a",
                                                                   "\x1b]12;rgb:ff/ff/ff\a",
                                                                   "\x1bP!|00000000\x1b\\",
                                                                   "\x1bP>|XTerm(390)\x1b\\",
                                                                   "\x1bP1$r0m\x1b\\",
                                                                   "\x1bP0$r\x1b\\",
                                                                   "\x1bP1+r436f=323536\x1b\\",
                                                                   "\x1bP0+r\x1b\\"});

constexpr auto personal_input =
    std::to_array<std::string_view>({"é", "\r", "\x1b", "\x1bP", "\x1b]", "\x1b[A", "\x1bOR", "\x1b[R", "\x1b[15;2~",
                                     "\x1b[99;5u", "\x1b[27;5;99~", "\x1b[<0;4;2m", "\x1b[M !!", "\x1b[I", "\x1b[O",
                                     "\x1b[48;24;80;0;0t", "\x1b]52;c;aGk=\a", "\x1b[200~\x1b[0n\x1b[201~"});

TEST(Replies, AreTakenOutOfWhatAPersonTypes) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string input;
    std::string typed;
    while (input.size() < 60) {
      if (random() % 2 == 0) {
        input += terminal_replies.at(random() % terminal_replies.size());
      } else {
        const std::string_view piece = personal_input.at(random() % personal_input.size());
        input += piece;
        typed += piece;
      }
    }
    ASSERT_EQ(without_replies(input), typed) << printable(input);
  }
}

TEST(Replies, PassWhenCutShort) {
  for (const std::string_view reply : terminal_replies) {
    for (size_t size = 0; size < reply.size(); ++size) {
      EXPECT_EQ(without_replies(reply.substr(0, size)), reply.substr(0, size));
    }
  }
}

TEST(Replies, PassInAPasteThatHasNotEnded) {
  EXPECT_EQ(without_replies("\x1b[0n\x1b[200~\x1b[0n"), "\x1b[200~\x1b[0n");
}

}  // namespace
}  // namespace berth::test
