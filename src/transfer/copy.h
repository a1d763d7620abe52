#pragma once

#include "transfer/progress.h"
#include "transfer/side.h"

namespace berth {

struct CopyEnd {
  Side& side;
  std::string path;
  std::string sandbox_id;  // Empty on this machine.
};

// By the rules of `cp -aH`. Blocks.
files::Receipt copy(const CopyEnd& from, const CopyEnd& to, const OnProgress& on_progress = {});

}  // namespace berth
