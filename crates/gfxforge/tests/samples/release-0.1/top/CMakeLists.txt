cmake_minimum_required(VERSION 3.20)
project(top NONE)
install(FILES CMakeLists.txt DESTINATION share)
