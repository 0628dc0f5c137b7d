# What `cargo xtask bench launcher` builds. Like a ROCm library, each source instantiates its
# kernels for every number type and tile shape, and picks one at run time. It is never run.
cmake_minimum_required(VERSION 3.21)
project(kernels LANGUAGES CXX)

set(GPU_TARGETS gfx90a CACHE STRING "The GPUs to compile for")
set(SOURCES axpy.cpp gemm.cpp scan.cpp spmv.cpp CACHE STRING "The sources to compile")
option(CHECK_NUMERICS "Look for NaN in vectors; only axpy.cpp reads it" OFF)

add_library(kernels SHARED ${SOURCES})
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
target_compile_options(kernels PRIVATE -xhip -nogpuinc -nogpulib -std=c++17 ${architectures})
target_compile_definitions(kernels PRIVATE $<$<BOOL:${CHECK_NUMERICS}>:CHECK_NUMERICS>)

# With fixed IDs, builds with and without a launcher can be compared byte for byte.
foreach(source IN LISTS SOURCES)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -cuid=${source})
endforeach()
