#include "protocol/mount_text.h"

#include "base/error.h"
#include "base/text.h"

namespace berth {

Mount parse_mount(std::string_view text) {
  const bool read_only = text.ends_with(":ro");
  const std::string_view paths = read_only || text.ends_with(":rw") ? text.substr(0, text.size() - 3) : text;
  const size_t colon = paths.rfind(":/");
  if (colon == 0 || colon == std::string_view::npos || paths.find(':', colon + 1) != std::string_view::npos)
    fail(Fault::invalid, "\"{}\" is not like ./src:/work or /data:/data:ro", printable(text));
  return {std::string(paths.substr(0, colon)), std::string(paths.substr(colon + 1)), read_only};
}

}  // namespace berth
