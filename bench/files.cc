#include "files.h"

#include <fmt/format.h>

#include <filesystem>
#include <random>

#include "base/file.h"

namespace berth::bench {
namespace {

namespace fs = std::filesystem;

struct Tree {
  std::string name;
  std::function<void(const std::string& path)> make;
  int rounds = 5;
  bool has_target = false;
};

// Of 100 bytes to 4 KB each.
void fill_folder(const std::string& folder, int files, std::mt19937& random) {
  fs::create_directories(folder);
  for (int file = 0; file < files; ++file) {
    std::string content(100 + (random() % 3900), '\0');
    std::ranges::generate(content, std::ref(random));
    write_file(fmt::format("{}/f{}.txt", folder, file), content);
  }
}

void make_deep_tree(std::string path) {
  std::mt19937 random(1);
  for (int depth = 0; depth < 500; ++depth) fill_folder(path += "/d", 10, random);
}

// Each run writes to a new name, which stands for @ in its words, so that none pays for an earlier one's files.
Trial to_new_name(const Words& words) {
  return [words] {
    static int runs = 0;
    Words argv = words;
    for (std::string& word : argv) {
      if (word.ends_with('@')) word.replace(word.size() - 1, 1, std::to_string(++runs));
    }
    output_of(argv);
  };
}

Trial again(const Words& argv) {
  return [argv] { output_of(argv); };
}

void large_file_rows(const Report& report, const Home& home, const std::string& scratch) {
  const std::string work = "cp, one 512 MiB file";
  if (!report.wants(work)) return;
  const std::string file = large_file(scratch);
  const std::string copy = scratch + "/copy";
  const auto clear = [&] {
    fs::remove(copy);
    for (const Words& side : {berth_x(), docker_exec()}) output_of(side + Words{"rm", "-f", "copy"});
    ::sync();
  };
  const Schedule schedule{.rounds = 7, .prepare = clear};
  const Trial in = again({"berth", "cp", file, "bench:/work/copy"});
  const Trial floor = again({"cp", "--reflink=never", file, copy});
  report.compare(work, in, again({"docker", "cp", file, "bench:/work/copy"}), {"`docker cp`", 2}, schedule);
  report.compare(work, in, floor, {"`cp`", 1.2, true}, schedule);
  for (const char* program : {"berth", "docker"}) output_of({program, "cp", file, "bench:/work/large"});
  report.compare(work + ", out", again({"berth", "cp", "bench:/work/large", copy}),
                 again({"docker", "cp", "bench:/work/large", copy}), {"`docker cp`", 2}, schedule);
  const Words curl{"curl", "-fsS", "--unix-socket", home.socket()};
  report.compare(work + ", by curl to the API", again(curl + Words{"-T", file, "http://berth/vms/bench/cp?path=copy"}),
                 floor, {"`cp`", 0, true}, schedule);
  report.compare(work + ", by curl from the API",
                 again(curl + Words{"-o", copy, "http://berth/vms/bench/cp?path=large"}), floor, {"`cp`", 0, true},
                 schedule);
  clear();
}

void tree_rows(const Report& report, const std::string& scratch, const Tree& tree) {
  const std::string cp = "cp, " + tree.name;
  const std::string sync = "sync, " + tree.name;
  if (!report.wants(cp) && !report.wants(sync)) return;
  const std::string folder = fmt::format("{}/{}", scratch, std::hash<std::string>()(tree.name));
  const std::string source = folder + "/source";
  const std::string there = "bench:/work/" + fs::path(folder).filename().string();
  fs::create_directory(folder);
  tree.make(source);
  const Schedule schedule{.rounds = tree.rounds, .prepare = ::sync};
  const auto target = [&](double ratio) { return tree.has_target ? ratio : 0; };

  const Trial in = to_new_name({"berth", "cp", source, "bench:/work/@"});
  report.compare(cp, in, to_new_name({"docker", "cp", source, "bench:/work/@"}), {"`docker cp`", target(4)}, schedule);
  if (tree.has_target) {
    report.compare(cp, in, to_new_name({"cp", "-a", source, folder + "/@"}), {"`cp -a`", 1.2, true}, schedule);
    for (const char* program : {"berth", "docker"}) output_of({program, "cp", source, there});
    report.compare(cp + ", out", to_new_name({"berth", "cp", there, folder + "/@"}),
                   to_new_name({"docker", "cp", there, folder + "/@"}), {"`docker cp`", 4}, schedule);
  }

  report.compare(sync + ", first push", to_new_name({"berth", "sync", "push", source, "bench:/work/@"}),
                 to_new_name({"rsync", "-a", source + "/", folder + "/@"}), {"`rsync -a`", target(1)}, schedule);
  const Trial push = again({"berth", "sync", "push", source, there + "-synced"});
  const Trial rsync = again({"rsync", "-a", source + "/", folder + "/synced"});
  report.compare(sync + ", nothing changed", push, rsync, {"`rsync -a`", target(2)}, {.rounds = 11});
  if (!tree.has_target) return;
  report.compare(sync + ", a pull with nothing changed", again({"berth", "sync", "pull", there + "-synced", source}),
                 rsync, {"`rsync -a`", 2}, {.rounds = 11});
  const auto edit = [&, size = size_t{0}]() mutable { write_file(source + "/edited", std::string(++size, 'x')); };
  report.compare(sync + ", one changed", push, rsync, {"`rsync -a`"}, {.rounds = 11, .prepare = edit});
}

}  // namespace

void make_wide_tree(int folders, const std::string& path) {
  std::mt19937 random(1);
  for (int folder = 0; folder < folders; ++folder)
    fill_folder(fmt::format("{}/{}/{}", path, folder / 10, folder), 100, random);
}

std::string large_file(const std::string& scratch) {
  std::string path = scratch + "/large";
  if (!path_exists(path)) output_of({"dd", "status=none", "if=/dev/urandom", "of=" + path, "bs=1M", "count=512"});
  return path;
}

void file_rows(const Report& report, const Home& home, const std::string& scratch) {
  large_file_rows(report, home, scratch);
  const auto copy_boost = [](const std::string& path) { output_of({"cp", "-a", "/usr/include/boost", path}); };
  for (const Tree& tree :
       {Tree{"10,000 small files", std::bind_front(make_wide_tree, 100), 7, true},
        Tree{"100,000 small files", std::bind_front(make_wide_tree, 1000), 3},
        Tree{"5,000 files 500 folders deep", make_deep_tree, 3}, Tree{"Boost's headers", copy_boost, 3}}) {
    tree_rows(report, scratch, tree);
  }
}

}  // namespace berth::bench
