# find_package(Ridge) gives Ridge::shared and Ridge::static.
if(TARGET Ridge::shared)
    return()
endif()
get_filename_component(ridge_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(Ridge::shared SHARED IMPORTED)
set_target_properties(Ridge::shared PROPERTIES
    IMPORTED_LOCATION "${ridge_prefix}/lib/libridge_ffi.so"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${ridge_prefix}/include")

add_library(Ridge::static STATIC IMPORTED)
set_target_properties(Ridge::static PROPERTIES
    IMPORTED_LOCATION "${ridge_prefix}/lib/libridge_ffi.a"
    INTERFACE_INCLUDE_DIRECTORIES "${ridge_prefix}/include"
    INTERFACE_LINK_LIBRARIES "asound;dl;m;pthread"
    INTERFACE_LINK_OPTIONS "LINKER:--gc-sections")
