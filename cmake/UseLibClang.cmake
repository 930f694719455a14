# Finds an LLVM prefix with libclang 19 or later and clang's own headers, which every parse needs.
# LLVM's CMake package is not used: it insists on the static C++ libraries, which sites often leave out.
file(GLOB system_prefixes /usr/lib/llvm-* /usr/lib64/llvm*)
list(SORT system_prefixes COMPARE NATURAL ORDER DESCENDING)
string(REPLACE ":" ";" environment_prefixes "$ENV{CMAKE_PREFIX_PATH}")

foreach(prefix ${CMAKE_PREFIX_PATH} ${environment_prefixes} ${system_prefixes} ${CMAKE_SYSTEM_PREFIX_PATH})
  file(GLOB libraries ${prefix}/lib/libclang.so ${prefix}/lib64/libclang.so)
  file(GLOB headers ${prefix}/lib/clang/*/include/stddef.h ${prefix}/lib64/clang/*/include/stddef.h)
  list(FILTER headers INCLUDE REGEX "/clang/(19|[2-9][0-9])/include/")
  if(libraries AND headers AND EXISTS ${prefix}/include/clang-c/Index.h AND NOT LIBCLANG_PREFIX)
    list(GET libraries 0 library)
    list(GET headers -1 header)
    string(REPLACE "/include/stddef.h" "" resources ${header})
    set(LIBCLANG_PREFIX ${prefix} CACHE INTERNAL "")
    set(LIBCLANG_LIBRARY ${library} CACHE INTERNAL "")
    set(LIBCLANG_RESOURCE_DIR ${resources} CACHE INTERNAL "")
  endif()
endforeach()
if(NOT LIBCLANG_PREFIX)
  message(FATAL_ERROR "libclang 19 or later was not found. Install libclang-NN-dev and libclang-common-NN-dev, "
                      "or add LLVM's prefix to CMAKE_PREFIX_PATH.")
endif()
message(STATUS "Found libclang: ${LIBCLANG_LIBRARY}")

add_library(ampt::libclang INTERFACE IMPORTED)
target_include_directories(ampt::libclang INTERFACE ${LIBCLANG_PREFIX}/include)
target_link_libraries(ampt::libclang INTERFACE ${LIBCLANG_LIBRARY})
target_compile_definitions(ampt::libclang INTERFACE AMPT_CLANG_RESOURCE_DIR="${LIBCLANG_RESOURCE_DIR}")
