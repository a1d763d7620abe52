#pragma once

#include "async/notifier.h"

namespace berth {

// Gives free memory back to the system soon after each notification. malloc would keep the buffers of the largest
// transfer for good, in each of hundreds of idle sandboxes.
Task<> return_free_memory(Notifier& work_ended);

}  // namespace berth
