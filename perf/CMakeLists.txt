if(NOT FEEDLINE_TESTS)
  return()
endif()

add_library(rn50_loader STATIC rn50/loader.cc rn50/source.cc rn50/workload.cc)
feedline_compile_by_folder(rn50_loader)
target_include_directories(rn50_loader PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rn50_loader PUBLIC feedline_parts PRIVATE nlohmann_json::nlohmann_json)

add_executable(rn50_benchmark rn50/main.cc)
target_link_libraries(rn50_benchmark PRIVATE
  benchmark::benchmark CLI11::CLI11 feedline_fixtures feedline_internals rn50_loader)
set_source_files_properties(rn50/main.cc PROPERTIES COMPILE_OPTIONS -O0)

# The program fails unless every pipeline, in every mode, delivers whole epochs of full batches.
add_test(NAME Rn50Benchmark.Delivers COMMAND rn50_benchmark
  --photographs 12 --batch-size 3 --devices 2 --epochs 3)
add_test(NAME Rn50Benchmark.NamesAMissingFolder COMMAND rn50_benchmark no-such-folder)
set_tests_properties(Rn50Benchmark.Delivers PROPERTIES TIMEOUT 120)
set_tests_properties(Rn50Benchmark.NamesAMissingFolder PROPERTIES
  PASS_REGULAR_EXPRESSION "does not exist: no-such-folder")

add_executable(scaling_benchmark scaling/lock_probe.cc scaling/main.cc)
target_link_libraries(scaling_benchmark PRIVATE CLI11::CLI11 feedline_internals rn50_loader)
set_source_files_properties(scaling/main.cc PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME ScalingBenchmark.HasPhotographs COMMAND feedline-photographs photographs --count 4)
set_tests_properties(ScalingBenchmark.HasPhotographs PROPERTIES FIXTURES_SETUP scaling_photographs)
# Each image takes at least the locks of its two outputs' blocks, so the probe must see some.
add_test(NAME ScalingBenchmark.SeesTheLocks COMMAND scaling_benchmark photographs
  --threads 1,3 --rounds 2 --iterations 2 --batch-size 4)
set_tests_properties(ScalingBenchmark.SeesTheLocks PROPERTIES FIXTURES_REQUIRED scaling_photographs
  PASS_REGULAR_EXPRESSION "ceiling\n +1 +[1-9][^\n]*\n +3 +[1-9]")

add_executable(resume_benchmark resume_benchmark.cc)
target_link_libraries(resume_benchmark PRIVATE benchmark::benchmark_main feedline fmt::fmt)

add_executable(order_benchmark order_benchmark.cc)
target_link_libraries(order_benchmark PRIVATE feedline_internals)

add_executable(jpeg_index_benchmark jpeg_index_benchmark.cc)
target_link_libraries(jpeg_index_benchmark PRIVATE feedline_parts)
add_test(NAME JpegIndexBenchmark.HitsOnlyWhenShared COMMAND jpeg_index_benchmark 8000)
set_tests_properties(JpegIndexBenchmark.HitsOnlyWhenShared PROPERTIES PASS_REGULAR_EXPRESSION
  "rotating, shared +0.0% +100.0%.*rotating, unshared +0.0% +0.0%")

add_executable(benchmarks
  suite/checker.cc suite/images.cc suite/main.cc suite/pipelines.cc)
feedline_compile_by_folder(benchmarks)
target_include_directories(benchmarks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(benchmarks PRIVATE FEEDLINE_BUILD="$<CONFIG>")
target_link_libraries(benchmarks PRIVATE
  benchmark::benchmark feedline_conformance feedline_fixtures feedline_internals ${CMAKE_DL_LIBS})
add_test(NAME Benchmarks.EveryCaseRuns COMMAND benchmarks
  --benchmark_filter=real_time --benchmark_min_time=0.001)
set_tests_properties(Benchmarks.EveryCaseRuns PROPERTIES
  PASS_REGULAR_EXPRESSION "checker/real_time.*items_per_second" TIMEOUT 120)

# The gate is a command of the Python package, which ci/setup installs.
if(Python_EXECUTABLE)
  add_test(NAME Benchmarks.Gate COMMAND ${Python_EXECUTABLE} -m feedline bench gate
    $<TARGET_FILE:benchmarks> --baseline ${CMAKE_CURRENT_SOURCE_DIR}/baseline.json --only instructions)
  set_tests_properties(Benchmarks.Gate PROPERTIES LABELS gate TIMEOUT 600)
endif()

add_executable(flatness_subjects flatness/subjects.cc)
target_compile_options(flatness_subjects PRIVATE -O0)
target_link_libraries(flatness_subjects PRIVATE feedline fmt::fmt)
