if(NOT FEEDLINE_TESTS)
  return()
endif()

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(rn50_benchmark rn50/loader.cc rn50/main.cc rn50/source.cc rn50/workload.cc)
feedline_compile_by_folder(rn50_benchmark)
target_include_directories(rn50_benchmark PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rn50_benchmark PRIVATE
  benchmark::benchmark CLI11::CLI11 feedline_fixtures feedline_internals nlohmann_json::nlohmann_json)
set_source_files_properties(rn50/main.cc PROPERTIES COMPILE_OPTIONS -O0)

# The program fails unless every pipeline, in every mode, delivers whole epochs of full batches.
add_test(NAME Rn50Benchmark.Delivers COMMAND rn50_benchmark
  --photographs 12 --batch-size 3 --devices 2 --epochs 3)
add_test(NAME Rn50Benchmark.NamesAMissingFolder COMMAND rn50_benchmark no-such-folder)
set_tests_properties(Rn50Benchmark.Delivers PROPERTIES TIMEOUT 120)
set_tests_properties(Rn50Benchmark.NamesAMissingFolder PROPERTIES
  PASS_REGULAR_EXPRESSION "does not exist: no-such-folder")

add_executable(resume_benchmark resume_benchmark.cc)
target_link_libraries(resume_benchmark PRIVATE benchmark::benchmark_main feedline fmt::fmt)

add_executable(jpeg_index_benchmark jpeg_index_benchmark.cc)
target_link_libraries(jpeg_index_benchmark PRIVATE feedline_internals)
add_test(NAME JpegIndexBenchmark.HitsOnlyWhenShared COMMAND jpeg_index_benchmark 8000)
set_tests_properties(JpegIndexBenchmark.HitsOnlyWhenShared PROPERTIES PASS_REGULAR_EXPRESSION
  "rotating, shared +0.0% +100.0%.*rotating, unshared +0.0% +0.0%")

add_executable(checker_benchmark checker/main.cc)
target_link_libraries(checker_benchmark PRIVATE benchmark::benchmark feedline_conformance)
add_test(NAME CheckerBenchmark.FindsThePadding COMMAND checker_benchmark --benchmark_filter=/12811/)
set_tests_properties(CheckerBenchmark.FindsThePadding PROPERTIES
  PASS_REGULAR_EXPRESSION "items_per_second" FAIL_REGULAR_EXPRESSION "ERROR")

add_executable(flatness_subjects flatness/subjects.cc)
target_compile_options(flatness_subjects PRIVATE -O0)
target_link_libraries(flatness_subjects PRIVATE feedline fmt::fmt)
