find_package(GTest CONFIG REQUIRED)

# One translation unit for each program, since GoogleTest's headers take longer to compile than the tests do.
function(berth_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(berth-${name}-tests ${sources})
  set_target_properties(berth-${name}-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(berth-${name}-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(berth-${name}-tests PRIVATE ${arg_USES} GTest::gmock_main)
endfunction()

berth_tests(unit USES berth_agent berth_cli berth_daemon)
add_test(NAME unit COMMAND berth-unit-tests)

berth_tests(files USES berth_share berth_transfer)
add_test(NAME files COMMAND berth-files-tests)

berth_tests(e2e USES berth_client)
add_dependencies(berth-e2e-tests berth berthd berth-agent)

foreach(file prelude.sh make_image.py random_changes.py shell_client.py socket_client.py job/Makefile job/primes.c)
  configure_file(fixtures/${file} ${PROJECT_BINARY_DIR}/fixtures/${file} COPYONLY)
endforeach()

# It is unpacked and not installed, since its package would start it on a port that is open to the network.
set(registry ${PROJECT_BINARY_DIR}/fixtures/docker-registry)
add_test(NAME registry COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch-registry ${registry})
set_tests_properties(registry PROPERTIES FIXTURES_SETUP registry)

# berth_e2e_run(NAME COMMAND...)
function(berth_e2e_run name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500 FIXTURES_REQUIRED registry)
endfunction()

set(as ${CMAKE_CURRENT_SOURCE_DIR}/as)
foreach(who root user bare-user)
  berth_e2e_run(e2e.${who} ${as} ${who} $<TARGET_FILE:berth-e2e-tests> --gtest_filter=-DebianImage.*:Network.*:Vm*)
endforeach()
berth_e2e_run(e2e.debian ${as} user $<TARGET_FILE:berth-e2e-tests> --gtest_filter=DebianImage.*)

set(with_internet ${CMAKE_CURRENT_SOURCE_DIR}/with-internet)
foreach(who root user)
  berth_e2e_run(e2e.network.${who} ${with_internet} ${as} ${who} $<TARGET_FILE:berth-e2e-tests> --gtest_filter=Network.*)
endforeach()
berth_e2e_run(e2e.remote ${with_internet} ${as} user $<TARGET_FILE:berth-e2e-tests> --gtest_filter=Remote.*)

# The one suite of behaviour, on QEMU guests. Left out are the tests that need the host image, or that look at the agent
# from outside as only a container allows.
set(vm_seed ${PROJECT_BINARY_DIR}/vm-seed)
berth_e2e_run(vm-seed ${CMAKE_CURRENT_SOURCE_DIR}/make-vm-seed ${PROJECT_BINARY_DIR}/bin ${vm_seed})
set(on_vms Vm* UserData.* Forwards.* Commands.* Copy.* Driving.* Exec.* On/FileApi.*/Daemon Git.* Lifecycle.* Orchestration.* Resume.*
           Mounts.* RunWithFolders.* Secrets.* SessionProtocol.* SyncVerbs.* Terminal.* Transcript.*)
set(not_on_vms Commands.SlowTheSender* Commands.NameWhatIsMissing Commands.RunAsAnotherUser* Driving.*NodeProgram*
               Lifecycle.StopWarns* Resume.GivesABuild* Resume.NeverRunsACommandAgain*)
set(long_on_vms Commands.AllAnswer* Driving.DeliversALongText* Lifecycle.RunsSideBySide* Orchestration.*
                Resume.KeepsItsPlace* SyncVerbs.SeesEach* Vm.StandsStill* Vm.CanBeRemovedWhile*)
foreach(list on_vms not_on_vms long_on_vms)
  list(JOIN ${list} : ${list})
endforeach()
set(vm_tests env BERTH_TEST_VM_SEED=${vm_seed} ${as} root $<TARGET_FILE:berth-e2e-tests>)
berth_e2e_run(e2e.vm ${vm_tests} --gtest_filter=${on_vms}-${not_on_vms}:${long_on_vms})
berth_e2e_run(e2e.vm-long ${vm_tests} --gtest_filter=${long_on_vms})
berth_e2e_run(e2e.network.vm ${with_internet} ${vm_tests} --gtest_filter=Network.*)
set_tests_properties(vm-seed PROPERTIES FIXTURES_SETUP vm_seed)
set_tests_properties(e2e.vm e2e.vm-long e2e.network.vm PROPERTIES FIXTURES_REQUIRED vm_seed)
set_tests_properties(e2e.vm-long PROPERTIES LABELS slow RESOURCE_LOCK vm)

set(in_vm ${CMAKE_CURRENT_SOURCE_DIR}/in-vm)
set(container_tests $<TARGET_FILE:berth-e2e-tests> --gtest_filter=Isolation.*:Lifecycle.*:Limits.*:Terminal.*:Cli.Doctor*)
set(on_runc env BERTH_TEST_OCI_RUNTIME=runc)
berth_e2e_run(e2e.runc ${on_runc} ${as} user ${container_tests})
berth_e2e_run(cgroup-v2.root ${in_vm} ${as} root ${container_tests})
berth_e2e_run(cgroup-v2.user ${in_vm} ${as} user ${container_tests})
berth_e2e_run(cgroup-v2.runc ${in_vm} ${on_runc} ${as} user ${container_tests})
set_tests_properties(cgroup-v2.root cgroup-v2.user cgroup-v2.runc PROPERTIES LABELS slow RESOURCE_LOCK vm)

add_subdirectory(terminal)
