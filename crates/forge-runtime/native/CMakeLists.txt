# Installs the CMake package ForgeRuntime. It is all source: each project compiles it for its own
# backend, so one install serves every GPU.
cmake_minimum_required(VERSION 3.21)
project(ForgeRuntime LANGUAGES NONE)
install(DIRECTORY cmake include src trace DESTINATION share/ForgeRuntime)
