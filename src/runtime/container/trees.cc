#include "runtime/container/trees.h"

#include <fcntl.h>

#include <future>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "image/unpacker.h"
#include "runtime/container/helper.h"

namespace berth {

std::string begin_tree(ContainerStore& store) {
  std::string tree = random_hex(16);
  store.make_box({store.path() + "/trees/" + tree});
  run_to_end(store.helper({"tree", "trees/" + tree}, {}));
  return tree;
}

std::uint64_t add_layer(ContainerStore& store, const std::string& tree, LayerFile layer, const std::string& shown) {
  Unpacker unpacker(std::move(layer.file), shown);
  Pipe tar = make_pipe();
  enlarge_pipe(tar.write.get());
  const std::string last_id = store.ids().single() ? "0" : "65534";

  auto helper = std::async(std::launch::async, [&, input = std::move(tar.read)]() mutable {
    const Fd held = std::move(input);
    run_to_end(store.helper({"unpack", fmt::format("trees/{}/root", tree), last_id}, {held.get()}));
  });
  std::uint64_t size = 0;
  {
    const Fd output = std::move(tar.write);
    for (std::string_view piece = unpacker.next(); !piece.empty() && write_all(output.get(), piece) == 0;
         piece = unpacker.next()) {
      size += piece.size();
    }
  }
  try {
    helper.get();
  } catch (const Error& error) {
    fail(Fault::invalid, "{} is refused: {}", shown, cut(error.what(), ':').second.substr(1));
  }
  if (!layer.digest.empty() && unpacker.digest() != layer.digest)
    fail(Fault::invalid, "{} is damaged: it has another digest", shown);
  return size;
}

void finish_tree(ContainerStore& store) {
  check(::syncfs(open_file(store.path(), O_RDONLY).get()), "cannot write an image to {}", store.path());
}

std::string copy_changes(ContainerStore& store, const Box& box) {
  std::string tree = begin_tree(store);
  run_to_end(store.helper({"copy", box.relative, "trees/" + tree}, {}));
  finish_tree(store);
  return tree;
}

}  // namespace berth
