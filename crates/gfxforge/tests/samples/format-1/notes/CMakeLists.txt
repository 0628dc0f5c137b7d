cmake_minimum_required(VERSION 3.20)
project(notes LANGUAGES NONE)
install(FILES notes.txt DESTINATION share)
