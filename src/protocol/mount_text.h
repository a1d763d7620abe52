#pragma once

#include "protocol/daemon_messages.h"

namespace berth {

// HOST:GUEST[:ro]. The host's path may hold colons, and is left as it is written.
Mount parse_mount(std::string_view text);

}  // namespace berth
