find_library(CCTZ_LIBRARY cctz REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tickd_core ${sources})
add_library(tickd::core ALIAS tickd_core)
target_compile_features(tickd_core PUBLIC cxx_std_20)
target_include_directories(tickd_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(tickd_core PRIVATE ${CCTZ_LIBRARY} fmt::fmt Threads::Threads
                                         $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_precompile_headers(tickd_core PRIVATE ${TICKD_COMMON_HEADERS})
