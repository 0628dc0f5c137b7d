# The solvers' kernels, as a static library for build.rs.
cmake_minimum_required(VERSION 3.22)
find_package(ForgeRuntime REQUIRED)
project(forgesolver_kernels LANGUAGES ${FORGE_LANGUAGES})

add_library(forgesolver_kernels STATIC)
forge_target(forgesolver_kernels KERNELS kernels.cpp)
# The header in forgeblas's source, not an installed one: every variant then compiles the same thing.
target_include_directories(forgesolver_kernels PRIVATE "${FORGEBLAS_SOURCE_INCLUDE}")
if(FORGE_BACKEND STREQUAL "cpu")
  # Switching lanes sets the speed there, and -O3 doubles the build.
  target_compile_options(forgesolver_kernels PRIVATE -O1)
endif()
forge_install_link_flags(forgesolver_kernels)
