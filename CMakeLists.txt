cmake_minimum_required(VERSION 3.22)
project(ampt VERSION 0.1.0 LANGUAGES C)

option(AMPT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions(_GNU_SOURCE AMPT_VERSION="${PROJECT_VERSION}")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(PkgConfig REQUIRED)
foreach(dependency GLib Jansson LibClang LibYAML Random123)
  include(Use${dependency})
endforeach()
include(Targets)

# A module may use only the modules and libraries on its line, so dependencies point one way.
ampt_module(common ampt::random123)
ampt_module(process common)
ampt_module(gpu process)
ampt_module(program common)
ampt_module(analysis program ampt::libclang)
ampt_module(rewrite program)
ampt_module(project process analysis ampt::yaml)
ampt_module(report program ampt::jansson)
ampt_module(cli gpu project rewrite report)

add_executable(ampt src/cli/main.c)
target_link_libraries(ampt PRIVATE cli)
set_target_properties(ampt PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

ampt_companion(ampt-spy MODULE src/project/spy/spy.c)
ampt_companion(ampt-gpus EXECUTABLE src/gpu/probe/probe.c ${CMAKE_DL_LIBS})

# Each C file in tests/unit is a GLib test program, which pytest runs.
file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE cli)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  list(APPEND unit_targets ${name})
endforeach()
add_custom_target(unit-tests DEPENDS ${unit_targets})
