cmake_minimum_required(VERSION 3.25)
project(tickd VERSION 0.1.0 DESCRIPTION "A job scheduler whose tasks are rows in a SQLite table" LANGUAGES C CXX)

# Inside another project, only the libraries are built, and only those whose packages are there.
if(NOT PROJECT_IS_TOP_LEVEL)
  find_package(SQLiteCpp QUIET)
endif()
if(PROJECT_IS_TOP_LEVEL OR SQLiteCpp_FOUND)
  set(storage_by_default ON)
endif()
option(TICKD_STORAGE "Build tickd::storage" ${storage_by_default})
option(TICKD_DAEMON "Build the tickd program" ${PROJECT_IS_TOP_LEVEL})
option(TICKD_TESTS "Build the tests and benchmarks" OFF)
set(TICKD_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(TICKD_CCACHE ccache)
if(TICKD_CCACHE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_SLOPPINESS=pch_defines,time_macros ${TICKD_CCACHE})
endif()

# Designated initialisers leave members to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # It misreads std::string's own code.
endif()
if(TICKD_SANITIZE)
  add_compile_options(-fsanitize=${TICKD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)  # Asio has fences, which ThreadSanitizer cannot follow.
  add_link_options(-fsanitize=${TICKD_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)

# Most of a file's compile time would go on these.
set(TICKD_COMMON_HEADERS <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional> <set> <span> <string>
                         <unordered_map> <variant> <vector> <fmt/format.h>)

add_subdirectory(core)
if(TICKD_STORAGE)
  add_subdirectory(storage)
endif()
if(TICKD_DAEMON)
  add_subdirectory(config)
  add_subdirectory(daemon)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(packaging/install.cmake)
endif()
if(TICKD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
