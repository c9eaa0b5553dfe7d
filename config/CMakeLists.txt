add_library(tickd_config src/settings.cpp src/config_file.cpp)
add_library(tickd::config ALIAS tickd_config)
target_include_directories(tickd_config PUBLIC include)
target_link_libraries(tickd_config PUBLIC tickd::core PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
