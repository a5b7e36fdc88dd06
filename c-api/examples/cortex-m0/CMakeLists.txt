cmake_minimum_required(VERSION 3.16)

# A chip's SDK would have these in its toolchain file.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m0 -mthumb -Os -ffreestanding")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C)

set(FERRITE_TARGET thumbv6m-none-eabi CACHE STRING "")
set(FERRITE_FEATURES minimal,compact CACHE STRING "")
add_subdirectory(../.. ferrite)

add_executable(firmware firmware.c)
target_link_libraries(firmware PRIVATE ferrite gcc)
target_link_options(firmware PRIVATE -nostdlib -z noexecstack "-T${CMAKE_CURRENT_SOURCE_DIR}/layout.ld")
