#pragma once

#include <boost/asio/basic_waitable_timer.hpp>

#include "async/task.h"
#include "base/time.h"

namespace berth {

using Timer = boost::asio::basic_waitable_timer<Clock, boost::asio::wait_traits<Clock>, Executor>;

}  // namespace berth
