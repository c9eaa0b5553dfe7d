# find_package(tickd [COMPONENTS core storage]). With no components, storage is there if its own packages are.
include(CMakeFindDependencyMacro)

find_dependency(Threads)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/tickd_core.cmake)
set(tickd_core_FOUND TRUE)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/tickd_storage.cmake AND (NOT tickd_FIND_COMPONENTS OR storage IN_LIST tickd_FIND_COMPONENTS))
  find_package(SQLite3 QUIET)
  find_package(SQLiteCpp QUIET)
  if(SQLite3_FOUND AND SQLiteCpp_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/tickd_storage.cmake)
    set(tickd_storage_FOUND TRUE)
  endif()
endif()

foreach(part IN LISTS tickd_FIND_COMPONENTS)
  if(tickd_FIND_REQUIRED_${part} AND NOT tickd_${part}_FOUND)
    set(tickd_FOUND FALSE)
    set(tickd_NOT_FOUND_MESSAGE "tickd::${part} is not there; the parts are core, and storage, which needs SQLite3 and SQLiteCpp")
  endif()
endforeach()
