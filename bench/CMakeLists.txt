# The drivers that bench/run starts. They are built with the tests so that they keep compiling.
find_package(benchmark REQUIRED)
find_package(SQLiteCpp REQUIRED)

add_executable(bench_floors drivers/cpp/floors.cpp)
target_link_libraries(bench_floors PRIVATE SQLiteCpp fmt::fmt Threads::Threads)

add_executable(bench_http_server drivers/cpp/http_server.cpp)
target_link_libraries(bench_http_server PRIVATE fmt::fmt)

add_library(bench_slow_sync MODULE drivers/cpp/slow_sync.cpp)
set_target_properties(bench_slow_sync PROPERTIES PREFIX "")

add_executable(bench_tickd_timers drivers/cpp/tickd_timers.cpp)
target_link_libraries(bench_tickd_timers PRIVATE tickd::core fmt::fmt Threads::Threads)

add_executable(bench_asio_timers drivers/cpp/asio_timers.cpp)
target_link_libraries(bench_asio_timers PRIVATE Boost::headers fmt::fmt Threads::Threads)

add_executable(bench_cron drivers/cpp/cron.cpp)
target_link_libraries(bench_cron PRIVATE tickd::core benchmark::benchmark_main ${CCTZ_LIBRARY})
target_compile_definitions(bench_cron PRIVATE CRON_EXPRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/drivers/cron-expressions.txt")
