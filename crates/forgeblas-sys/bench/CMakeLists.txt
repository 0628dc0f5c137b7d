# The GEMM benchmark. CMAKE_PREFIX_PATH names forge-runtime and the forgeblas to link;
# `cargo xtask bench gemm` and `cargo xtask pack` build it.
cmake_minimum_required(VERSION 3.21)
find_package(ForgeRuntime REQUIRED)
project(forgeblas-bench LANGUAGES ${FORGE_LANGUAGES})

find_package(forgeblas REQUIRED)
add_executable(forgeblas-bench main.cpp vendor.cpp)
forge_target(forgeblas-bench KERNELS bare_launch.cpp)
target_link_libraries(forgeblas-bench PRIVATE forgeblas::forgeblas ${CMAKE_DL_LIBS})
set_target_properties(forgeblas-bench PROPERTIES LINKER_LANGUAGE CXX)
install(TARGETS forgeblas-bench)
