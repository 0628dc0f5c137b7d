cmake_minimum_required(VERSION 3.21)
find_package(ForgeRuntime REQUIRED)
project(forgestream VERSION 0.1.0 LANGUAGES ${FORGE_LANGUAGES})

add_executable(forgestream benchmark.cpp main.cpp options.cpp report.cpp)
forge_target(forgestream KERNELS kernels.cpp)
target_compile_options(forgestream PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
set_target_properties(forgestream PROPERTIES LINKER_LANGUAGE CXX)
# A HIP runtime outside the system's folders, as in /opt/rocm, must be found with no environment.
if(FORGE_BACKEND STREQUAL "rocm")
  set_target_properties(forgestream PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS forgestream RUNTIME DESTINATION bin)
