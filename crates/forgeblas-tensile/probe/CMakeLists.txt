# forgeblas-probe: checks and times GEMM calls for `forgeblas-generator check`, `tune` and `report`.
# Choose the backend as for forgeblas, and name its install in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.25)
# An install on CMAKE_PREFIX_PATH comes first; the hint serves a plain checkout.
find_package(ForgeRuntime REQUIRED HINTS "${CMAKE_CURRENT_LIST_DIR}/../../forge-runtime/native")
project(forgeblas-probe LANGUAGES ${FORGE_LANGUAGES})
find_package(forgeblas CONFIG REQUIRED)

add_executable(forgeblas-probe main.cpp)
forge_target(forgeblas-probe KERNELS reference.cpp)
target_link_libraries(forgeblas-probe PRIVATE forgeblas::forgeblas ${CMAKE_DL_LIBS})
set_target_properties(forgeblas-probe PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS forgeblas-probe DESTINATION bin)
