# Defines the library target `ferrite`, which Cargo builds. Bring it in with add_subdirectory.
cmake_minimum_required(VERSION 3.16)

set(FERRITE_TARGET x86_64-unknown-none CACHE STRING "Rust's name for the processor, such as thumbv6m-none-eabi")
set(FERRITE_FEATURES "" CACHE STRING "As for c-api/build, such as minimal,compact; empty for its default")

get_filename_component(ferrite_archive "${CMAKE_CURRENT_LIST_DIR}/../target/c-api/${FERRITE_TARGET}/libferrite.a" ABSOLUTE)

# It always runs, since only Cargo knows what is out of date.
add_custom_target(ferrite_build
    COMMAND "${CMAKE_CURRENT_LIST_DIR}/build" ${FERRITE_TARGET} ${FERRITE_FEATURES}
    BYPRODUCTS "${ferrite_archive}"
    USES_TERMINAL VERBATIM)

add_library(ferrite STATIC IMPORTED GLOBAL)
add_dependencies(ferrite ferrite_build)
set_target_properties(ferrite PROPERTIES
    IMPORTED_LOCATION "${ferrite_archive}"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}/include"
    INTERFACE_LINK_OPTIONS "LINKER:--gc-sections")
