#include "runtime/runtime.h"

#include "async/together.h"
#include "base/error.h"

namespace berth {

Task<> while_paused(Machine* machine, Task<> work) {
  if (machine == nullptr || machine->paused()) co_return co_await std::move(work);
  try {
    co_await machine->set_paused(true);
  } catch (const Error& error) {
    fail(error.fault(), "it cannot be copied while it runs, so stop it first: {}", error.what());
  }
  co_await or_undo(std::move(work), machine->set_paused(false));
  co_await machine->set_paused(false);
}

}  // namespace berth
