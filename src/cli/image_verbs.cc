// berth image, and berth fork.

#include <filesystem>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

Task<int> list_images(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const auto images = co_await call.client().images();
  Table table{{"IMAGE", "SIZE", "AGE", "SOURCE"}};
  for (const ImageInfo& image : images) {
    table.push_back({image.name, image.size > 0 ? format_size(image.size) : "",
                     image.created_at ? format_age(parse_rfc3339(*image.created_at).value_or(0)) : "", image.source});
  }
  call.json() ? print_json(images) : print_table(table);
  co_return 0;
}

std::vector<std::string> parse_words(Invocation& call, const std::string& names, size_t count,
                                     const std::string& help) {
  std::vector<std::string> words;
  call.arguments.option(names, "", words, help);
  call.takes_json();
  call.arguments.parse();
  if (words.size() != count) throw UsageError("give " + lower_case(help.substr(0, 1)) + help.substr(1));
  return words;
}

Task<int> make_and_print(Invocation& call, std::string way, ImageRequest request) {
  const ImageInfo image = co_await call.client().make_image(std::move(way), std::move(request), tell_progress);
  call.json() ? print_json(image) : print_table({{image.name}});
  co_return 0;
}

Task<int> pull_image(Invocation& call) {
  return make_and_print(call, "pull",
                        {.name = parse_words(call, "REF", 1, "The image's reference, such as python:3.12").front()});
}

Task<int> build_image(Invocation& call) {
  std::vector<std::string> lists;
  std::optional<std::string> name;
  call.arguments.option("--with", "PKG,...", lists, "Further packages");
  call.arguments.option("--id", "ID", name, "The image's name (debian)");
  if (parse_words(call, "SYSTEM", 1, "The system to build, which is debian").front() != "debian") {
    throw UsageError("only debian can be built; pull or import any other");
  }
  ImageRequest request{.name = name.value_or("")};
  for (const std::string& list : lists) {
    for (const std::string_view package : split(list, ',')) request.packages.emplace_back(trim(package));
  }
  return make_and_print(call, "build", std::move(request));
}

Task<int> import_image(Invocation& call) {
  std::optional<std::string> name;
  bool has_agent = false;
  call.arguments.option("--id", "ID", name, "The image's name");
  call.arguments.flag("--has-agent", has_agent, "Makes no difference, since berth brings its agent to every image");
  const auto words = parse_words(
      call, "PATH", 1, "A root file system or an OCI layout, as a tar or a folder, or what docker save wrote");
  if (!name) throw UsageError("name the image, with --id");
  if (!call.client().endpoint().home())
    throw UsageError("an import reads the daemon's own disk, so run it on that machine");
  return make_and_print(call, "import", {.name = *name, .path = std::filesystem::absolute(words.front())});
}

Task<int> commit_image(Invocation& call) {
  const auto words = parse_words(call, "NAME", 2, "The sandbox, and then the image's name");
  return make_and_print(call, "commit", {.name = words.back(), .sandbox = words.front()});
}

Task<int> remove_images(Invocation& call) {
  std::vector<std::string> names;
  call.arguments.option("IMAGE", "", names, "The images");
  call.arguments.parse();
  if (names.empty()) throw UsageError("name the images to remove");
  for (const std::string& name : names) co_await call.client().remove_image(name);
  co_return 0;
}

Task<int> fork_into(Invocation& call) {
  std::vector<std::string> words;
  call.arguments.option("NAME", "", words, "The sandbox, and then a name for each copy");
  call.takes_json();
  call.arguments.parse();
  if (words.size() < 2) throw UsageError("give a sandbox, and a name for each copy");
  const auto children = co_await call.client().fork(words.front(), {words.begin() + 1, words.end()});
  Table table;
  for (const Instance& child : children) table.push_back({child.name});
  call.json() ? print_json(children) : print_table(table);
  co_return 0;
}

}  // namespace

std::vector<Verb> image_verbs() {
  return {
      {"fork", "Copy a sandbox: a container's files, or a VM as it runs", "berth fork web try-1 try-2", fork_into},
      {"image ls", "List the images", "berth image ls", list_images},
      {"image pull", "Fetch an image from a registry", "berth image pull python:3.12", pull_image},
      {"image build", "Build a Debian image from its packages", "berth image build debian --with gcc,make",
       build_image},
      {"image import", "Make an image from a tar or a folder", "berth image import app.tar --id app", import_image},
      {"image commit", "Keep a sandbox's files as an image", "berth image commit web web-ready", commit_image},
      {"image rm", "Remove images that no sandbox uses", "berth image rm app", remove_images},
  };
}

}  // namespace berth
