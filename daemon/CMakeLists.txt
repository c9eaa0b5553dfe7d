find_package(cxxopts REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tickd ${sources})
set_target_properties(tickd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tickd PRIVATE . ${CURL_INCLUDE_DIRS})  # libcurl is not linked; see http/curl.hpp.
target_compile_definitions(tickd PRIVATE TICKD_VERSION="${PROJECT_VERSION}" CXXOPTS_NO_REGEX BOOST_ASIO_DISABLE_CO_AWAIT)
target_link_libraries(tickd PRIVATE tickd::config tickd::storage Boost::headers cxxopts::cxxopts fmt::fmt
                                    nlohmann_json::nlohmann_json spdlog::spdlog SQLite::SQLite3)
target_precompile_headers(tickd PRIVATE ${TICKD_COMMON_HEADERS})
# Little here is hot, and -O3 takes longer to compile. g++ 12 misreads std::string's own code once it is inlined.
target_compile_options(tickd PRIVATE $<$<CONFIG:Release>:-O2> $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
