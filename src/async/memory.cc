#include "async/memory.h"

#include <malloc.h>

#include <tuple>

namespace berth {

Task<> return_free_memory(Notifier& work_ended) {
  while (co_await work_ended.wait()) {
    co_await sleep_for(std::chrono::seconds(1));
    std::ignore = ::malloc_trim(0);
  }
}

}  // namespace berth
