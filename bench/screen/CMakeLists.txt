# Only scripts/bench builds it, so that no other build needs the peers.
add_executable(berth-screen-bench EXCLUDE_FROM_ALL inputs.cc main.cc peers.cc ../measure.cc)
target_compile_definitions(berth-screen-bench PRIVATE BERTH_SCREEN_BENCH="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(berth-screen-bench PRIVATE berth_terminal tsm vterm)
