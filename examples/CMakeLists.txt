add_executable(example_timers timers.cpp)
target_link_libraries(example_timers PRIVATE tickd::core)

add_executable(example_reminders reminders.cpp)
target_link_libraries(example_reminders PRIVATE tickd::storage)
