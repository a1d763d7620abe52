#pragma once

#include <string>
#include <string_view>

#include "files/sink.h"
#include "protocol/file_messages.h"

namespace berth {

// One end of the file protocol, for a thread that may block. The two ends take turns to speak, so anything that arrives
// while this one is sending is a failure. That, and a `failure` frame in any place, is thrown.
class Wire {
 public:
  // How long the peer may be silent in its turn, or not read in ours.
  static constexpr Duration patience = std::chrono::minutes(10);

  struct Header {
    FilePart part;
    size_t length;
  };

  Wire(Fd socket, std::string peer);

  void put(FilePart part, std::string_view payload = {});
  // In as many `data` frames as it takes.
  void put_data(std::string_view bytes);
  void put_data_from(int pipe, size_t size);
  // All of a message's data, and its `done`.
  void put_whole(std::string_view bytes);
  void flush();
  // Sends a `failure` frame, if the peer is still there.
  void end_with(std::string_view failure) noexcept;

  // Waits for any time. False if the peer has hung up instead.
  bool has_more();
  // The payload must be taken before the next call.
  Header next();
  // Valid until the next read.
  std::string_view take(size_t length);
  void pass_data(size_t length, files::TreeSink& sink);
  // The next piece of a message's data; empty at its `done`.
  std::string_view take_data();
  std::string take_whole(size_t limit);

 private:
  [[noreturn]] void fail_as_broken(int cause);
  [[noreturn]] void fail_as_interrupted(int cause);

  Fd socket_;
  std::string peer_;
  std::string unsent_;
  std::string received_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool in_bulk_ = false;  // Then reading ahead would copy what can be spliced.
  files::Splicer splicer_;
};

// A tree on its way to the peer.
class WireSink final : public files::TreeSink {
 public:
  explicit WireSink(Wire& wire) : wire_(wire) {}

  void begin(const files::Entry& entry) override;
  void write(std::string_view bytes) override { wire_.put_data(bytes); }
  void write_from(int pipe, size_t size) override { wire_.put_data_from(pipe, size); }
  void write_hole(std::uint64_t size) override;
  void commit() override { wire_.put(FilePart::commit); }
  void report(files::Problem problem) override;
  void expect(std::uint64_t bytes) override;
  // Only for the end that made the request, since it waits for the answer.
  files::Receipt finish() override;

 private:
  Wire& wire_;
};

// Passes the peer's tree to the sink, up to its `done`.
void receive_tree(Wire& wire, files::TreeSink& sink);

}  // namespace berth
