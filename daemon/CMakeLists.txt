find_package(cxxopts REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)

find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)  # Its CMake package would also want a web server's.

file(GLOB page CONFIGURE_DEPENDS web/page/* ${PROJECT_SOURCE_DIR}/docs/openapi.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
foreach(path ${page})
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND embedded "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
configure_file(web/embedded_files.hpp.in generated/embedded_files.hpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tickd ${sources})
set_target_properties(tickd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tickd PRIVATE . ${CMAKE_CURRENT_BINARY_DIR}/generated ${CURL_INCLUDE_DIRS})  # libcurl is not linked; see http/curl.hpp.
target_compile_definitions(tickd PRIVATE TICKD_VERSION="${PROJECT_VERSION}" CXXOPTS_NO_REGEX BOOST_ASIO_DISABLE_CO_AWAIT)
target_link_libraries(tickd PRIVATE tickd::config tickd::storage Boost::headers cxxopts::cxxopts fmt::fmt
                                    nlohmann_json::nlohmann_json spdlog::spdlog SQLite::SQLite3 ${PROMETHEUS_LIBRARY})
target_precompile_headers(tickd PRIVATE ${TICKD_COMMON_HEADERS})
# Little here is hot, and -O3 takes longer to compile. g++ 12 misreads std::string's own code once it is inlined.
target_compile_options(tickd PRIVATE $<$<CONFIG:Release>:-O2> $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)

if(TICKD_SANITIZE STREQUAL thread)
  # ThreadSanitizer would turn vfork into fork, whose child cannot report through memory.
  set_source_files_properties(process/spawn.cpp PROPERTIES COMPILE_DEFINITIONS vfork=__vfork SKIP_PRECOMPILE_HEADERS ON)
endif()
