# What all of the tuner's own code is built with.
add_library(ampt_settings INTERFACE)
target_include_directories(ampt_settings INTERFACE include src)
target_link_libraries(ampt_settings INTERFACE ampt::glib m)
if(AMPT_SANITIZE)
  set(sanitizers -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(ampt_settings INTERFACE ${sanitizers})
  target_link_options(ampt_settings INTERFACE ${sanitizers})
endif()

# ampt_module(NAME USES...): a library of the C files in src/NAME.
function(ampt_module name)
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ampt_settings PRIVATE ${ARGN})
endfunction()

# ampt_companion(NAME MODULE|EXECUTABLE SOURCES LIBRARIES...): code that runs outside the tuner's process.
# It is loaded into other people's programs, so it gets neither GLib nor the sanitizers.
function(ampt_companion name kind sources)
  if(kind STREQUAL "MODULE")
    add_library(${name} MODULE ${sources})
  else()
    add_executable(${name} ${sources})
  endif()
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib/ampt RUNTIME_OUTPUT_DIRECTORY lib/ampt)
  add_dependencies(ampt ${name})
  install(TARGETS ${name} DESTINATION lib/ampt)
endfunction()
