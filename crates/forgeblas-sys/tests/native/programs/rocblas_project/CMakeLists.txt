# A project that has never heard of forgeblas.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES C CXX)

find_package(rocblas 4 REQUIRED)
add_executable(rocblas_user main.cpp)
target_link_libraries(rocblas_user PRIVATE roc::rocblas)

find_package(hipblas REQUIRED)
add_executable(hipblas_user ../hipblas_user.c)
target_link_libraries(hipblas_user PRIVATE roc::hipblas)
