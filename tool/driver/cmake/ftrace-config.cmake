# find_package(ftrace) reads this. It gives:
#
#   ftrace_enable(TARGET... [LIBC system|mini])   builds these targets for tracing
#   ftrace::headers                               <ftrace.h>, for a target that is built without it
#   ftrace::tool                                  the `ftrace` command
#
# The project keeps its own compilers. The drivers come in front of them as launchers.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(ftrace_FOUND FALSE)
  set(ftrace_NOT_FOUND_MESSAGE "ftrace_enable needs CMake 3.21. With an older one, configure with CC=ftrace-cc CXX=ftrace-c++.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# /lib may be a link to /usr/lib.
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _ftrace_root)
cmake_path(SET _ftrace_root NORMALIZE "${_ftrace_root}/../../../")
# The function may be called in another directory, which sees none of this one's variables.
set_property(GLOBAL PROPERTY FTRACE_ROOT "${_ftrace_root}")

if(NOT TARGET ftrace::headers)
  add_library(ftrace::headers INTERFACE IMPORTED)
  set_property(TARGET ftrace::headers
    PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${_ftrace_root}lib/ftrace/include")
  add_executable(ftrace::tool IMPORTED)
  set_property(TARGET ftrace::tool PROPERTY IMPORTED_LOCATION "${_ftrace_root}bin/ftrace")
endif()
unset(_ftrace_root)

# A launcher that the target has already, such as ccache, comes between the driver and the compiler.
function(_ftrace_set_launcher target property driver libc)
  get_property(launcher TARGET ${target} PROPERTY ${property})
  if(launcher MATCHES ";--compiler$")
    list(FILTER launcher INCLUDE REGEX "^--launcher=")
  else()
    list(TRANSFORM launcher PREPEND "--launcher=")
  endif()
  set_property(TARGET ${target} PROPERTY ${property} "${driver}" ${libc} ${launcher} --compiler)
endfunction()

function(ftrace_enable)
  cmake_parse_arguments(PARSE_ARGV 0 given "" LIBC "")
  if(NOT given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES
      OR NOT "${given_LIBC}" MATCHES "^(|system|mini)$")
    message(FATAL_ERROR "Usage: ftrace_enable(TARGET... [LIBC system|mini])")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "ftrace_enable needs a Ninja or a Makefile generator, not ${CMAKE_GENERATOR}")
  endif()
  get_property(root GLOBAL PROPERTY FTRACE_ROOT)
  set(libc "")
  if(given_LIBC)
    set(libc "--libc=${given_LIBC}")
  endif()

  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "ftrace_enable: there is no target named ${target}")
    endif()
    get_property(aliased TARGET ${target} PROPERTY ALIASED_TARGET)
    if(aliased)
      set(target ${aliased})
    endif()
    get_property(type TARGET ${target} PROPERTY TYPE)
    get_property(is_imported TARGET ${target} PROPERTY IMPORTED)
    if(is_imported OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
      message(FATAL_ERROR "ftrace_enable: this project compiles no code for ${target}")
    endif()

    foreach(step COMPILER LINKER)
      _ftrace_set_launcher(${target} C_${step}_LAUNCHER "${root}bin/ftrace-cc" "${libc}")
      _ftrace_set_launcher(${target} CXX_${step}_LAUNCHER "${root}bin/ftrace-c++" "${libc}")
    endforeach()
    # The drivers add these too. But editors and the scanner of modules skip a launcher, and
    # Makefiles compile again only when the flags have changed.
    target_compile_definitions(${target} PRIVATE __FTRACE__=1)
    target_include_directories(${target} SYSTEM PRIVATE "${root}lib/ftrace/include")
    # A program that is not enabled may link this code, which now calls the API.
    if(type MATCHES "STATIC|OBJECT")
      set_property(TARGET ${target} APPEND
        PROPERTY INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:${root}lib/ftrace/untraced.a>")
    endif()
    if(given_LIBC STREQUAL "mini")
      target_compile_definitions(${target} PRIVATE __FTRACE_LIBC_MINI__=1)
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
