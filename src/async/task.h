#pragma once

#include <utility>

#include <boost/asio/awaitable.hpp>

namespace berth {

// A coroutine, which starts when it is awaited or spawned. What it takes by reference must outlive it.
//
// Tasks are not cancelled from outside. One is ended by closing or interrupting what it waits on, so a peer that
// hangs up costs no exception, and each task leaves by its own code.
template <class Result = void>
using Task = boost::asio::awaitable<Result>;

}  // namespace berth
