#pragma once

#include "daemon/api/api.h"

namespace berth {

// Each behind the check of its row in the table. Fails if a route has no row, or a row no route.
void add_routes(HttpServer& server, const Services& services);

std::vector<RouteInfo> describe_routes();
bool is_open_to_anyone(const std::vector<std::string>& path);

}  // namespace berth
