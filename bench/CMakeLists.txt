# The drivers that bench/run starts. They are built with the tests so that they keep compiling.
find_package(SQLiteCpp REQUIRED)

add_executable(bench_floors drivers/cpp/floors.cpp)
target_link_libraries(bench_floors PRIVATE SQLiteCpp fmt::fmt Threads::Threads)

add_library(bench_slow_sync MODULE drivers/cpp/slow_sync.cpp)
set_target_properties(bench_slow_sync PROPERTIES PREFIX "")
