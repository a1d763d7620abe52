add_executable(berth-bench bare_vm.cc files.cc host_access.cc guest_agent.cc main.cc measure.cc report.cc scale.cc screen/inputs.cc
               terminals.cc vm_link.cc vms.cc)
target_link_libraries(berth-bench PRIVATE berth_client berth_runtime)
target_link_options(berth-bench PRIVATE $<$<NOT:$<BOOL:${BERTH_SANITIZE}>>:-static>)

add_subdirectory(screen)
