// berth cp, and berth fs.

#include "base/text.h"
#include "cli/guest_path.h"
#include "cli/output.h"
#include "cli/transfer_output.h"
#include "files/packing.h"
#include "transfer/copy.h"

namespace berth {
namespace {

struct OpenedEnd {
  [[nodiscard]] CopyEnd end() const { return {*side, path, sandbox_id}; }

  std::unique_ptr<Side> side;
  std::string path;
  std::string sandbox_id;
};

// The id tells whether two ends are one sandbox, and otherwise is not worth a request.
Task<OpenedEnd> open_end(Invocation& call, std::string word, std::string user, bool needs_id) {
  const auto place = GuestPath::parse(word);
  if (!place) co_return OpenedEnd{std::make_unique<LocalSide>(), word};
  const std::string id = needs_id || place->sandbox.empty() ? (co_await sandbox_of(call, *place)).id : place->sandbox;
  co_return OpenedEnd{co_await call.client().files(id, user), place->path, id};
}

Task<int> copy_files(Invocation& call) {
  std::vector<std::string> words;
  std::optional<std::string> user;
  call.arguments.option("PATH", "", words, "The sources, then the destination. One in a sandbox is NAME:PATH");
  call.arguments.option("-u,--user", "USER[:GROUP]", user, file_user_help);
  call.arguments.parse();
  if (words.size() < 2 || std::ranges::count(words, "") > 0) throw UsageError("give a source and a destination");
  std::string destination = words.back();
  words.pop_back();
  const bool into_guest = GuestPath::parse(destination).has_value();
  const auto from_guests = std::ranges::count_if(words, [](auto& word) { return GuestPath::parse(word).has_value(); });
  if (!into_guest && std::cmp_less(from_guests, words.size())) {
    throw UsageError("the source or the destination must be in a sandbox, as NAME:PATH");
  }

  const bool needs_ids = into_guest && from_guests > 0;
  const OpenedEnd to = co_await open_end(call, destination, user.value_or(""), needs_ids);
  if (words.size() > 1 && to.side->locate(to.path).kind != files::Kind::folder) {
    fail(Fault::invalid, "{} must be a folder, to take several sources", destination);
  }
  int status = 0;
  for (const std::string& word : words) {
    const OpenedEnd from = co_await open_end(call, word, user.value_or(""), needs_ids);
    if (words.size() > 1 && from.side->locate(from.path).kind == files::Kind::absent) {
      status |= tell_problems({{.message = fmt::format("cannot read {}: {}", word, describe_errno(ENOENT))}}, 1);
      continue;
    }
    const files::Receipt receipt = copy(from.end(), to.end(), ProgressBar().updater());
    status |= tell_problems(receipt.problems, receipt.failures);
  }
  co_return status;
}

// [NAME] PATH, or NAME:PATH, and who acts there.
class PathWords {
 public:
  PathWords(Invocation& call, size_t paths) : call_(call), paths_(paths) {
    call.arguments.option("PATH", "", words_, "The sandbox, unless there is only one, and the path there");
    call.arguments.option("-u,--user", "USER[:GROUP]", user_, file_user_help);
  }

  // Parses, and makes the request for those paths.
  Task<std::string> ask(FileRequest request, std::string usual_path = {}) {
    if (!usual_path.empty() && (words_.empty() || (words_.size() == 1 && co_await names_sandbox(words_[0]))))
      words_.push_back(usual_path);
    if (words_.size() < paths_ || words_.size() > paths_ + 1 || std::ranges::count(words_, "") > 0) {
      throw UsageError(
          fmt::format("give a sandbox, if there are several, and {}", paths_ == 1 ? "a path" : "two paths"));
    }
    GuestPath place{words_.size() > paths_ ? words_.front() : "", words_[words_.size() - paths_]};
    if (place.sandbox.empty()) place = GuestPath::parse(place.path).value_or(place);
    if (place.sandbox.empty()) place.sandbox = co_await call_.sandbox();
    request.path = place.path;
    if (paths_ == 2) {
      const GuestPath target = GuestPath::parse(words_.back()).value_or(GuestPath{.path = words_.back()});
      if (!target.sandbox.empty() && target.sandbox != place.sandbox)
        throw UsageError("both paths must be in one sandbox; between two, use berth cp");
      request.target = target.path;
    }
    const auto side = co_await call_.client().files(place.sandbox, user_.value_or(""));
    if (request.op == FileOp::list && side->locate(request.path).kind != files::Kind::folder) request.op = FileOp::stat;
    co_return side->call(request);
  }

 private:
  Task<bool> names_sandbox(std::string word) {
    co_return std::ranges::count(co_await call_.client().list(), word, &Instance::name) > 0;
  }

  Invocation& call_;
  size_t paths_;
  std::vector<std::string> words_;
  std::optional<std::string> user_;
};

template <FileOp op>
Task<int> show_files(Invocation& call) {
  PathWords words(call, 1);
  call.takes_json();
  call.arguments.parse();
  std::vector<FileInfo> infos;
  Table table;
  for (const files::Entry& entry :
       files::unpack<std::vector<files::Entry>>(co_await words.ask({op}, op == FileOp::list ? "." : ""))) {
    const FileInfo& info = infos.emplace_back(info_of(entry));
    const std::string time = rfc3339_seconds(std::clamp<std::int64_t>(info.mtime, INT32_MIN, UINT32_MAX * 50L) * 1000);
    table.push_back({info.type, info.mode, std::to_string(info.size), time,
                     entry.path + (info.target ? " -> " + entry.target : "")});
  }
  if (!call.json()) {
    print_table(table);
  } else {
    op == FileOp::list ? print_json(infos) : print_json(infos.at(0));
  }
  co_return 0;
}

Task<int> make_guest_folder(Invocation& call) {
  FileRequest request{FileOp::mkdir};
  std::optional<std::string> mode;
  PathWords words(call, 1);
  call.arguments.flag("-p,--parents", request.recursive, "Also the folders above it; it may exist already");
  call.arguments.option("-m,--mode", "MODE", mode, "Its mode, in octal (755)");
  call.arguments.parse();
  if (mode) request.mode = convert_flag("--mode", *mode, [](auto& text) { return parse_mode(text, "mode"); });
  if (!request.mode && !request.recursive) request.mode = 0755;
  co_await words.ask(request);
  co_return 0;
}

Task<int> remove_guest_path(Invocation& call) {
  FileRequest request{FileOp::remove};
  PathWords words(call, 1);
  call.arguments.flag("-r,--recursive", request.recursive, "Also all that is in it; it may be missing");
  call.arguments.parse();
  co_await words.ask(request);
  co_return 0;
}

Task<int> rename_guest_path(Invocation& call) {
  FileRequest request{FileOp::rename};
  PathWords words(call, 2);
  call.arguments.flag("-f,--force", request.overwrite, "Replace what has the new name");
  call.arguments.parse();
  co_await words.ask(request);
  co_return 0;
}

}  // namespace

std::vector<Verb> file_verbs() {
  return {
      {"cp", "Copy files into a sandbox, out of one, or between two", "berth cp ./data web:/work", copy_files},
      {"fs ls", "List a folder in a sandbox", "berth fs ls web /work --json", show_files<FileOp::list>},
      {"fs stat", "Show a path in a sandbox", "berth fs stat web /etc/os-release", show_files<FileOp::stat>},
      {"fs mkdir", "Make a folder in a sandbox", "berth fs mkdir web -p /work/a/b", make_guest_folder},
      {"fs mv", "Rename a path in a sandbox", "berth fs mv web draft.txt final.txt", rename_guest_path},
      {"fs rm", "Remove a path in a sandbox", "berth fs rm web -r /work/build", remove_guest_path},
  };
}

}  // namespace berth
