cmake_minimum_required(VERSION 3.16)
project(tasks C)

add_subdirectory(../.. ferrite)
find_package(Threads REQUIRED)

add_executable(tasks tasks.c)
target_link_libraries(tasks PRIVATE ferrite Threads::Threads)
