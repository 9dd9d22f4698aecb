cmake_minimum_required(VERSION 3.16)
project(rewind C)

find_package(Ridge REQUIRED)
add_executable(rewind rewind.c)
target_link_libraries(rewind PRIVATE Ridge::static)
