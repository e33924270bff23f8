file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(conformance_tests ${sources})
feedline_compile_by_folder(conformance_tests)
target_compile_options(conformance_tests PRIVATE -O0)
target_link_libraries(conformance_tests PRIVATE
  feedline_conformance GTest::gmock GTest::gtest_main)
target_compile_definitions(conformance_tests PRIVATE
  HISTORIES="${PROJECT_SOURCE_DIR}/fixtures/histories"
  NATIVE_TESTEE="$<TARGET_FILE:native_testee>"
  PLANTED_TESTEE="$<TARGET_FILE:planted_testee>"
  STAND_IN_DRIVER_FOLDER="$<TARGET_FILE_DIR:stand_in_driver>")
add_dependencies(conformance_tests native_testee planted_testee stand_in_driver)
add_subdirectory(fuzz)
gtest_discover_tests(conformance_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 600)
