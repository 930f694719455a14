find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
add_library(ampt::random123 INTERFACE IMPORTED)
target_include_directories(ampt::random123 INTERFACE ${RANDOM123_INCLUDE_DIR})
