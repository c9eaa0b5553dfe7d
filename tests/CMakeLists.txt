find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(SQLite3 REQUIRED)
include(GoogleTest)

# Tests wait far more than they compute, and compile three times as fast like this.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_support PUBLIC tickd::core fmt::fmt GTest::gmock rapidcheck SQLite::SQLite3)

target_precompile_headers(test_support PRIVATE ${TICKD_COMMON_HEADERS} <gmock/gmock.h>)

# One program for each folder of tests.
function(add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
  target_precompile_headers(${folder}_tests REUSE_FROM test_support)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

add_test_folder(core)
add_test_folder(storage tickd::storage)
add_test_folder(engine tickd::storage)

find_library(FAKETIME_LIBRARY libfaketimeMT.so.1 PATH_SUFFIXES faketime REQUIRED)
add_test_folder(daemon nlohmann_json::nlohmann_json)
add_dependencies(daemon_tests tickd example_timers example_reminders)
target_compile_definitions(daemon_tests PRIVATE TICKD_FOLDER="$<TARGET_FILE_DIR:tickd>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                FAKETIME_LIBRARY="${FAKETIME_LIBRARY}")

if(TICKD_POSTGRES)
  find_package(PostgreSQL REQUIRED)
  file(GLOB server_folders /usr/lib/postgresql/*/bin)
  find_program(POSTGRES_SERVER postgres HINTS ${server_folders} REQUIRED)
  cmake_path(GET POSTGRES_SERVER PARENT_PATH server_folder)
  add_test_folder(cluster tickd::storage PostgreSQL::PostgreSQL nlohmann_json::nlohmann_json)
  target_sources(cluster_tests PRIVATE daemon/fixture.cpp daemon/process.cpp)
  add_dependencies(cluster_tests tickd)
  target_compile_definitions(cluster_tests PRIVATE TICKD_FOLDER="$<TARGET_FILE_DIR:tickd>" POSTGRES_FOLDER="${server_folder}")
endif()

# The crontab reader is the daemon's, so its few files are compiled again.
set(daemon ${PROJECT_SOURCE_DIR}/daemon)
add_library(crontab_reader ${daemon}/files/crontab_reader.cpp ${daemon}/files/crontab_syntax.cpp ${daemon}/ops/task_set.cpp
                           ${daemon}/process/launch_plan.cpp)
target_include_directories(crontab_reader PUBLIC ${daemon} .)
target_link_libraries(crontab_reader PUBLIC tickd::config fmt::fmt)
add_test_folder(fuzz crontab_reader)
if(TICKD_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzz/libfuzzer/main.cpp fuzz/properties.cpp)
  target_link_libraries(fuzzer PRIVATE crontab_reader -fsanitize=fuzzer)
  target_compile_options(crontab_reader PRIVATE -O1)
endif()

add_subdirectory(torture)
