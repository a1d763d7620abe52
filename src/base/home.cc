#include "base/home.h"

#include <filesystem>

#include "base/error.h"
#include "base/process.h"

namespace berth {

Home Home::from_environment() {
  if (const auto chosen = environment_variable("BERTH_HOME")) return {std::filesystem::absolute(*chosen)};
  if (const auto home = environment_variable("HOME")) return {std::filesystem::absolute(*home) / ".berth"};
  fail(Fault::failed, "neither BERTH_HOME nor HOME is set; set BERTH_HOME to a folder for berth's state");
}

}  // namespace berth
