add_executable(berth-bench files.cc main.cc measure.cc report.cc screen/inputs.cc terminals.cc)
target_link_libraries(berth-bench PRIVATE berth_client)
target_link_options(berth-bench PRIVATE $<$<NOT:$<BOOL:${BERTH_SANITIZE}>>:-static>)

add_subdirectory(screen)
