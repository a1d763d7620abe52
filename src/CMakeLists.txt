# Each folder is a library, and may include only those that it uses.

berth_library(base
  SOURCES fd.cc file.cc home.cc ids.cc log.cc process.cc text.cc time.cc units.cc version.cc
  USES fmt::fmt-header-only Boost::headers)
target_include_directories(berth_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(berth_base PUBLIC cxx_std_20)
set_source_files_properties(base/version.cc PROPERTIES COMPILE_DEFINITIONS BERTH_VERSION="${PROJECT_VERSION}")

berth_library(async
  SOURCES asio.cc descriptor.cc loop.cc memory.cc notifier.cc signals.cc together.cc workers.cc
  USES berth_base Threads::Threads)
# malloc recycles coroutine frames better than Asio, which keeps only two.
target_compile_definitions(berth_async PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)

berth_library(terminal
  SOURCES editing.cc grid.cc keys.cc parser.cc printing.cc queries.cc repaint.cc replies.cc screen.cc sgr.cc terminal.cc
          text.cc unicode.cc
  USES berth_base ${UTF8PROC_LIBRARY})

berth_library(session
  SOURCES command.cc frame.cc input_ledger.cc key.cc output_log.cc pattern.cc userdata.cc wait.cc
  USES berth_terminal ${RE2_LIBRARY})

berth_library(files
  SOURCES baseline.cc crew.cc digest.cc draft.cc entry.cc extractor.cc folder.cc git.cc ignore.cc ignore_files.cc
          operations.cc packing.cc path.cc placing.cc plan.cc scan.cc sender.cc sink.cc tar.cc walk.cc watcher.cc
  USES berth_async ${ARCHIVE_LIBRARY} ${XXHASH_LIBRARY})

berth_library(net
  SOURCES base64.cc bearer.cc connection.cc exchange.cc guest_network.cc http_client.cc http_message.cc http_server.cc
          relay.cc socket.cc stream.cc url.cc websocket.cc
  USES berth_async Boost::url)

berth_library(egress
  SOURCES address.cc frames.cc host.cc policy.cc proxy.cc refusals.cc stack.cc upstream.cc
  USES berth_net ${CMAKE_DL_LIBS})

berth_library(link
  SOURCES link.cc listener.cc multiplexer.cc serial.cc
  USES berth_net ${NGHTTP2_LIBRARY})

berth_library(protocol
  SOURCES agent_messages.cc codec.cc daemon_messages.cc file_messages.cc orchestration_messages.cc session_messages.cc
          socket_messages.cc terminal_messages.cc
  USES berth_session Boost::json)

berth_library(attach
  SOURCES agent_client.cc attachment.cc exec_request.cc exec_view.cc frames.cc shell_view.cc
  USES berth_link berth_protocol)

berth_library(transfer
  SOURCES copy.cc file_call.cc file_views.cc progress.cc secret_file.cc secret_view.cc server.cc side.cc sync.cc wire.cc
  USES berth_attach berth_files)

berth_library(agent
  SOURCES account.cc agent.cc drive.cc file_helper.cc input_probe.cc launch.cc line_view.cc log_storage.cc
          machine_report.cc process_tree.cc reaper.cc session.cc session_input.cc session_lease.cc session_output.cc
          session_screen.cc session_stream.cc session_table.cc spawn.cc tunnel.cc userdata.cc vm_export.cc vm_init.cc
  USES berth_transfer)
berth_program(berth-agent agent/main.cc berth_agent -static)

berth_library(image
  SOURCES host_image.cc kernel.cc layer.cc layout.cc tools.cc unpacker.cc
  USES berth_files berth_protocol ${ARCHIVE_LIBRARY} ${PACKING_LIBRARIES} ${NETTLE_LIBRARY})

berth_library(runtime
  SOURCES container/cgroup.cc container/container_runtime.cc container/helper.cc container/id_map.cc
          container/machine.cc container/oci.cc container/records.cc container/seccomp_policy.cc container/starter.cc
          container/store.cc container/trees.cc container/user_namespace.cc images.cc qemu/disk_import.cc
          qemu/folder.cc qemu/launch.cc qemu/migration.cc qemu/monitor.cc qemu/parts.cc qemu/qemu_runtime.cc qemu/vm.cc
          jail.cc network.cc runtime.cc tool.cc
  USES berth_attach berth_egress berth_image ${SECCOMP_LIBRARY})

berth_library(daemon
  SOURCES api/create_routes.cc api/file_routes.cc api/found_session.cc api/guest_routes.cc api/image_routes.cc
          api/instance_routes.cc api/lease.cc api/progress.cc api/readiness.cc
          api/orchestrator_socket.cc api/pty_socket.cc api/sandbox_routes.cc api/secret_routes.cc api/session_routes.cc
          api/system_routes.cc api/terminal_routes.cc api/transcript_routes.cc caps.cc config.cc daemon.cc
          events.cc forwards.cc home_claim.cc limits.cc pools.cc record.cc sandbox.cc sandbox_snapshots.cc sandboxes.cc secrets.cc
          store.cc transcript/archive.cc
          transcript/search.cc transcript/transcript.cc transcript/transcripts.cc
  USES berth_runtime berth_transfer ${SQLITE_LIBRARY} ${YAML_LIBRARY} ${ZSTD_LIBRARY})
berth_program(berthd daemon/main.cc berth_daemon -static-libstdc++ -static-libgcc LINKER:--as-needed)

berth_library(client
  SOURCES client.cc endpoint.cc
  USES berth_transfer)

berth_library(cli
  SOURCES arguments.cc asciicast.cc command_verbs.cc daemon_verbs.cc detach_keys.cc env_file.cc file_verbs.cc flags.cc
          foreground.cc forward_verbs.cc git_ends.cc git_verbs.cc guest_path.cc image_verbs.cc job_folders.cc output.cc pool_verbs.cc
          sandbox_verbs.cc screen_formats.cc
          secret_verbs.cc session_choice.cc session_verbs.cc stdio.cc sync_verbs.cc terminal.cc transfer_output.cc
          tui_verbs.cc verb.cc
  USES berth_client CLI11::CLI11)
berth_program(berth cli/main.cc berth_cli -static)
