set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(CLI11 REQUIRED)

# berthd starts a copy of itself for each container, and every shared library would be loaded again each time.
find_library(SQLITE_LIBRARY libsqlite3.a REQUIRED)
find_library(YAML_LIBRARY libyaml-cpp.a REQUIRED)
find_library(SECCOMP_LIBRARY libseccomp.a REQUIRED)
find_library(UTF8PROC_LIBRARY libutf8proc.a REQUIRED)
find_library(RE2_LIBRARY libre2.a REQUIRED)
find_library(ZSTD_LIBRARY libzstd.a REQUIRED)
