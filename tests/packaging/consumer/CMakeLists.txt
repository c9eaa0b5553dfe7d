cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(FETCH)
  include(FetchContent)
  FetchContent_Declare(tickd GIT_REPOSITORY file:///tickd GIT_TAG main)
  FetchContent_MakeAvailable(tickd)
else()
  find_package(tickd 0.1 REQUIRED)
endif()

add_executable(example ${EXAMPLE}.cpp)
target_link_libraries(example PRIVATE tickd::$<IF:$<STREQUAL:${EXAMPLE},timers>,core,storage>)
