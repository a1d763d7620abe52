#pragma once

#include <functional>
#include <memory>

#include "link/link.h"
#include "net/connection.h"
#include "protocol/file_messages.h"

namespace berth {

// Opens a stream of the file protocol that acts as that user, named as in Command::user.
using FileDialer = std::function<Task<std::unique_ptr<Connection>>(std::string user)>;

// What a FileDialer does, straight to an agent.
Task<std::unique_ptr<Connection>> dial_files(Link& link, std::string user);

// One request of the file protocol, made from a task. Each call fails as the request does.
class FileCall {
 public:
  FileCall(std::unique_ptr<Connection> connection, const FileRequest& request);

  Task<> send(std::string_view data);
  // Ends the request's data.
  Task<> finish(std::string_view data = {});

  // The file's size, which comes first in the answer to `read`.
  Task<std::uint64_t> receive_size();
  // Empty at the end, and valid until the next call.
  Task<std::string_view> receive();
  Task<std::string> receive_whole(size_t limit);

 private:
  Task<std::pair<FilePart, std::string_view>> next_frame();

  std::unique_ptr<Connection> connection_;
};

// A request whose data and answer are each one piece.
Task<std::string> call_files(std::unique_ptr<Connection> connection, FileRequest request, std::string data = {});

}  // namespace berth
