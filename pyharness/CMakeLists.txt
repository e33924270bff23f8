find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 CONFIG REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(_core NO_EXTRAS ${sources})
feedline_compile_by_folder(_core)
# The bindings are glue: optimising them harder costs build time and gains nothing.
target_compile_options(_core PRIVATE -O1)
target_include_directories(_core SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(_core PRIVATE feedline)
install(TARGETS _core LIBRARY DESTINATION .)
