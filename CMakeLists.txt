cmake_minimum_required(VERSION 3.20)
project(recapture LANGUAGES CXX)

option(RECAPTURE_WERROR "Treat warnings as errors" OFF)
set(RECAPTURE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "recapture needs GCC or Clang, whose vector extensions its kernels use. "
                      "On Windows, put MinGW-w64's g++ on the PATH.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# Without fused multiply-adds, every instruction set gives the same bits.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-psabi)
if(MINGW)
  # GCC aligns the stack to only 16 bytes there. Python does not look for MinGW's libraries.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
  add_link_options(-static)
endif()
if(RECAPTURE_WERROR)
  add_compile_options(-Werror)
endif()
if(RECAPTURE_SANITIZE)
  add_compile_options(-fsanitize=${RECAPTURE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${RECAPTURE_SANITIZE})
endif()

# Estimators, statuses and the layout of arguments are declared once, in Python.
set(declarations ${PROJECT_SOURCE_DIR}/python/recapture/_model/declarations.py)
add_custom_command(
  OUTPUT declarations.hpp
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/cpp/declare.py ${declarations} declarations.hpp
  DEPENDS cpp/declare.py ${declarations})
add_custom_target(declarations DEPENDS declarations.hpp)
include_directories(cpp ${PROJECT_BINARY_DIR})

# NO_EXTRAS leaves out link-time optimisation, which could move code between instruction sets.
pybind11_add_module(_core NO_EXTRAS cpp/python/bindings.cpp cpp/cpu/dispatch.cpp
                    cpp/cpu/statistics.cpp cpp/cpu/summary.cpp)
add_dependencies(_core declarations)

# One source, built once for each instruction set. A pack is `registers` vectors of `bytes`.
function(add_kernels name source bytes registers)
  add_library(${name} OBJECT ${source})
  add_dependencies(${name} declarations)
  target_compile_definitions(${name} PRIVATE KERNELS=${name} VECTOR_BYTES=${bytes}
                                             REGISTERS=${registers})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(_core PRIVATE ${name})
endfunction()

# The method "bayes" has packs of 8 doubles on every instruction set.
function(add_instruction_set name bytes)
  math(EXPR registers "64 / ${bytes}")
  add_kernels(${name} cpp/cpu/kernels.cpp ${bytes} 4 ${ARGN})
  add_kernels(bayes_${name} cpp/cpu/bayes/model.cpp ${bytes} ${registers} ${ARGN})
endfunction()

# The portable build comes first, so that the linker keeps its copy of any library function.
# `narrow` has packs of one vector, for single reviews.
add_instruction_set(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  add_instruction_set(avx2 32 -mavx2)
  add_kernels(narrow cpp/cpu/kernels.cpp 32 1 -mavx2)
  add_instruction_set(avx512 64 -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  target_compile_definitions(_core PRIVATE RECAPTURE_X86)
else()
  add_kernels(narrow cpp/cpu/kernels.cpp 16 1)
endif()

install(TARGETS _core DESTINATION recapture)
# A GPU's kernels are compiled from these when they are first used.
install(DIRECTORY cpp/lanes cpp/formulas cpp/cuda DESTINATION recapture/_kernels)
install(FILES ${PROJECT_BINARY_DIR}/declarations.hpp DESTINATION recapture/_kernels)
