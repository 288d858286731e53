find_package(Threads REQUIRED)

add_executable(spawn_loop EXCLUDE_FROM_ALL spawn_loop.cpp)
target_link_libraries(spawn_loop PRIVATE Threads::Threads)

add_executable(time_placement EXCLUDE_FROM_ALL time_placement.cpp)
target_link_libraries(time_placement PRIVATE allot_library)

add_custom_target(bench DEPENDS allot spawn_loop time_placement)
