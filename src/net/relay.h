#pragma once

#include "net/connection.h"

namespace berth {

// Passes on all that `from` sends, unread, until it ends or `to` is gone.
Task<> relay(Connection& from, Connection& to);

// Both ways, passing on the end of each, until both have ended or either peer is gone.
Task<> splice_together(Connection& one, Connection& other);

}  // namespace berth
