#pragma once

#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace berth {

// Named outright, since Asio's type-erased default costs more than the system calls of a short command.
using Executor = boost::asio::io_context::executor_type;

using UseTask = boost::asio::use_awaitable_t<Executor>;
inline constexpr UseTask use_task;

// A coroutine, which starts when it is awaited or spawned. What it takes by reference must outlive it.
//
// Tasks are not cancelled from outside. One is ended by closing or interrupting what it waits on, so a peer that
// hangs up costs no exception, and each task leaves by its own code.
template <class Result = void>
using Task = boost::asio::awaitable<Result, Executor>;

}  // namespace berth
