#pragma once

#include <string>

namespace berth {

// The folder that holds all of one daemon's state.
struct Home {
  // BERTH_HOME, or ~/.berth.
  static Home from_environment();

  [[nodiscard]] std::string socket() const { return path + "/berth.sock"; }
  [[nodiscard]] std::string token() const { return path + "/token"; }
  [[nodiscard]] std::string config() const { return path + "/config.yaml"; }
  [[nodiscard]] std::string database() const { return path + "/state.db"; }
  [[nodiscard]] std::string baselines(const std::string& sandbox_id) const { return path + "/sync/" + sandbox_id; }
  [[nodiscard]] std::string lock() const { return path + "/berthd.lock"; }
  [[nodiscard]] std::string log() const { return path + "/berthd.log"; }

  std::string path;
};

// berthd's exit status when another daemon holds the home.
inline constexpr int home_taken_status = 3;

}  // namespace berth
