cmake_minimum_required(VERSION 3.21)
find_package(ForgeRuntime REQUIRED)
project(user LANGUAGES ${FORGE_LANGUAGES})

add_executable(scale)
forge_target(scale KERNELS scale.cpp)
