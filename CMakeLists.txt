cmake_minimum_required(VERSION 3.22)
project(feedline VERSION 0.1.0 LANGUAGES C CXX)

option(FEEDLINE_TESTS "Build the tests and the Google Benchmark suites" OFF)
option(FEEDLINE_WERROR "Treat compiler warnings as errors" OFF)
option(FEEDLINE_FUZZ "Link the fuzz targets with libFuzzer; see the fuzz preset" OFF)
option(FEEDLINE_UNITY "Compile each folder as one unit; turn off for clangd" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these inside its own std::string and std::variant.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(FEEDLINE_WERROR)
  add_compile_options(-Werror)
endif()

# Most of a small file's cost is the templates it shares with its neighbours, so a folder compiles
# and lints several times faster as one unit. Its files cannot then give two things one name.
function(feedline_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FEEDLINE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(FEEDLINE_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

# The Python package holds the module at its top, programs in bin/ and libraries in lib/.
set(CMAKE_INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../lib")

add_subdirectory(core)
add_subdirectory(fixtures)
add_subdirectory(conformance)
add_subdirectory(perf)
if(SKBUILD)
  add_subdirectory(pyharness)
endif()
