#pragma once

#include <string>

#include "cli/verb.h"
#include "transfer/host_tree.h"

// Where the verbs that sync keep what later runs need.
namespace berth {

// The folder of that sandbox's baselines, for a run that begins now.
std::string use_baselines(const Endpoint& daemon, const Instance& sandbox);

// Declares --unignored. The options must outlive the parsing.
void add_history_flag(Arguments& arguments, HistoryOptions& options);
std::string rule_histories();

}  // namespace berth
