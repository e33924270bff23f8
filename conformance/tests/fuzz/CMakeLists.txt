add_executable(conformance_fuzz history.cc)
target_link_libraries(conformance_fuzz PRIVATE feedline_fuzzing feedline_conformance)
target_compile_definitions(conformance_fuzz PRIVATE
  HISTORIES="${PROJECT_SOURCE_DIR}/fixtures/histories")
add_test(NAME Fuzz.ConformanceSeeds COMMAND conformance_fuzz)
