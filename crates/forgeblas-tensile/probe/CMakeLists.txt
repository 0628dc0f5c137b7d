# forgeblas-probe: checks and times GEMM calls for `forgeblas-generator check`, `tune` and `report`.
# Choose the backend as for forgeblas, and name its install in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.25)
include(../../forgeblas-sys/native/backend/ForgeBackend.cmake)
project(forgeblas-probe LANGUAGES ${FORGE_LANGUAGES})
find_package(forgeblas CONFIG REQUIRED)

add_executable(forgeblas-probe main.cpp)
forge_target(forgeblas-probe KERNELS reference.cpp)
target_link_libraries(forgeblas-probe PRIVATE forgeblas::forgeblas ${CMAKE_DL_LIBS})
set_target_properties(forgeblas-probe PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS forgeblas-probe DESTINATION bin)
