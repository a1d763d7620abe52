add_executable(berth-terminal-tests
  cases_test.cc describe.cc features_test.cc generated_test.cc generator.cc oracles.cc properties_test.cc
  recordings_test.cc)
set_target_properties(berth-terminal-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(berth-terminal-tests PRIVATE -O1)
target_compile_definitions(berth-terminal-tests PRIVATE BERTH_TERMINAL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(berth-terminal-tests PRIVATE berth_terminal GTest::gmock_main)

add_test(NAME terminal COMMAND berth-terminal-tests --gtest_filter=-OutsideCases.*)
# Apart, so that ctest shows when they are skipped.
add_test(NAME terminal.cases COMMAND berth-terminal-tests --gtest_filter=OutsideCases.*)
set_tests_properties(terminal PROPERTIES TIMEOUT 300)
set_tests_properties(terminal.cases PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")

# It compiles the model again, with the coverage that guides libFuzzer.
get_target_property(model_sources berth_terminal SOURCES)
add_executable(berth-terminal-fuzz EXCLUDE_FROM_ALL describe.cc fuzz.cc ${model_sources})
set_target_properties(berth-terminal-fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(berth-terminal-fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(berth-terminal-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(berth-terminal-fuzz PRIVATE berth_base ${UTF8PROC_LIBRARY})
