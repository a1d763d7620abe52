# Each folder is a library, and may include only those that it uses.

berth_library(base USES fmt::fmt-header-only Boost::headers)
target_include_directories(berth_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(berth_base PUBLIC cxx_std_20)
set_source_files_properties(base/version.cc PROPERTIES COMPILE_DEFINITIONS BERTH_VERSION="${PROJECT_VERSION}")

berth_library(async USES berth_base Threads::Threads)
# malloc recycles coroutine frames better than Asio, which keeps only two.
target_compile_definitions(berth_async PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)

berth_library(terminal USES berth_base ${UTF8PROC_LIBRARY})

berth_library(session USES berth_terminal ${RE2_LIBRARY})

berth_library(files USES berth_async ${ARCHIVE_LIBRARY} ${XXHASH_LIBRARY})

berth_library(share USES berth_files)

berth_library(net USES berth_async Boost::url)

berth_library(egress USES berth_net ${CMAKE_DL_LIBS})

berth_library(link USES berth_net ${NGHTTP2_LIBRARY})

berth_library(protocol USES berth_session Boost::json)

berth_library(attach USES berth_link berth_protocol)

berth_library(transfer USES berth_attach berth_files)

berth_library(agent USES berth_share berth_transfer)
berth_program(berth-agent agent/main.cc berth_agent -static)

berth_library(image USES berth_files berth_protocol ${ARCHIVE_LIBRARY} ${PACKING_LIBRARIES} ${NETTLE_LIBRARY})

berth_library(runtime USES berth_attach berth_egress berth_image berth_share ${SECCOMP_LIBRARY})

berth_library(daemon USES berth_runtime berth_transfer ${SQLITE_LIBRARY} ${YAML_LIBRARY} ${ZSTD_LIBRARY})
berth_program(berthd daemon/main.cc berth_daemon -static-libstdc++ -static-libgcc LINKER:--as-needed)

berth_library(client USES berth_transfer ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY} ${CMAKE_DL_LIBS})

berth_library(cli USES berth_client CLI11::CLI11)
berth_program(berth cli/main.cc berth_cli -static)
