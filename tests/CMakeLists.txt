find_package(GTest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${test_sources} schedule/rig.cpp)
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE allot_library GTest::gmock_main)
# Optimising the tests themselves would double the time to build them.
target_compile_options(unit_tests PRIVATE -O0)

file(GLOB simulation_sources CONFIGURE_DEPENDS simulation/*.cpp)
add_executable(simulation ${simulation_sources})
target_include_directories(simulation PRIVATE .)
target_link_libraries(simulation PRIVATE allot_library)

# Only Clang has libFuzzer: see the preset `fuzz`.
add_executable(fuzz_targets EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE allot_library -fsanitize=fuzzer)

# Found by the program through LD_LIBRARY_PATH, under the real library's name.
add_library(nvidia-ml SHARED stand_ins/nvml.cpp)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_ins)
