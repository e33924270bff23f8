# Globbed, so that a new operator is one new file.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/core/(gpu/cuda|tests)/")
if(FEEDLINE_FUZZ)
  # They parse nothing, and would double the build.
  list(FILTER sources EXCLUDE REGEX "/core/operators/")
endif()

# Shared, because operators register themselves and a static link would drop them.
add_library(feedline SHARED ${sources})
add_library(feedline::feedline ALIAS feedline)
target_compile_features(feedline PUBLIC cxx_std_20)
target_compile_options(feedline PRIVATE -fno-semantic-interposition)
# Only some instruction sets could fuse a multiply and an add, and all must give the same bytes.
set_source_files_properties(image/simd.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# stb_image reads its palette beyond what a damaged file has set, and leaves functions unused.
set_source_files_properties(image/codecs/bmp.cc PROPERTIES COMPILE_OPTIONS
  "-Wno-unused-function;$<$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,12>:-ftrivial-auto-var-init=pattern>")
# Highway includes it once for each instruction set.
set_source_files_properties(image/jpeg/kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(feedline SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_include_directories(feedline
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(feedline PRIVATE
  fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson
  JPEG::JPEG PNG::PNG GIF::GIF TIFF::TIFF PkgConfig::webp
  PkgConfig::hwy PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})
# Before 1.0, each minor version may change the binary interface.
set_target_properties(feedline PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(SKBUILD)
  install(TARGETS feedline LIBRARY NAMELINK_SKIP) # A wheel cannot hold a link.
else()
  include(CMakePackageConfigHelpers)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/feedline)
  install(TARGETS feedline EXPORT feedline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE)
  # The headers use no other library, so the exported target is all that find_package needs.
  install(EXPORT feedline NAMESPACE feedline:: FILE feedlineConfig.cmake
    DESTINATION ${package_folder})
  write_basic_package_version_file(feedlineConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/feedlineConfigVersion.cmake
    DESTINATION ${package_folder})
endif()

feedline_compile_by_folder(feedline)
# GCC takes the files of such a unit for headers, and objects to their private types.
target_compile_options(feedline PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

add_subdirectory(gpu/cuda)

# For tests and benchmarks that reach below the public headers.
add_library(feedline_internals INTERFACE)
target_include_directories(feedline_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(feedline_internals INTERFACE feedline fmt::fmt Threads::Threads)

if(FEEDLINE_TESTS)
  add_subdirectory(tests)
endif()
