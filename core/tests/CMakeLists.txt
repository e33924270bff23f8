file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(core_tests ${sources})
feedline_compile_by_folder(core_tests)
target_compile_options(core_tests PRIVATE -O1)
target_link_libraries(core_tests PRIVATE feedline_internals feedline_fixtures stand_in_gpu
  PkgConfig::hwy GTest::gmock)
target_compile_definitions(core_tests PRIVATE
  STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>" STAND_IN_GPU="$<TARGET_FILE:stand_in_gpu>")
add_dependencies(core_tests stand_in_driver)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
