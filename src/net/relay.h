#pragma once

#include "net/connection.h"

namespace berth {

// Passes on all that `from` sends, unread, until it ends or `to` is gone.
Task<> relay(Connection& from, Connection& to);

}  // namespace berth
