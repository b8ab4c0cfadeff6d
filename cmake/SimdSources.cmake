if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(default_instruction_sets avx512 avx2)
else()
  set(default_instruction_sets neon)
endif()
set(VARIATE_INSTRUCTION_SETS "${default_instruction_sets}" CACHE STRING
    "The instruction sets to compile besides scalar code. Fewer compile faster")

set(VARIATE_SIMD_OPTIONS "" CACHE STRING "Further compile options for every instruction set except scalar")

# variate_add_simd_sources(TARGET SOURCE...) compiles the sources into TARGET once for each instruction set.
#
# An object built for AVX-512 also holds AVX-512 copies of inline functions and templates that other code uses, and
# the linker may keep that copy for every caller. So the objects of each instruction set are linked into one, in
# which only the symbols in the namespace variate::<instruction set> stay global.
function(variate_add_simd_sources target)
  # Highway's targets include the cryptography extensions.
  set(avx512_flags -march=x86-64-v4 -maes -mpclmul)
  set(avx2_flags -march=x86-64-v3 -maes -mpclmul)
  set(neon_flags -march=armv8-a+crypto)

  if(NOT VARIATE_OMIT_SCALAR)
    target_sources(${target} PRIVATE ${ARGN})
  endif()
  foreach(name IN LISTS VARIATE_INSTRUCTION_SETS)
    set(objects ${target}_${name})
    if(NOT TARGET ${objects})
      add_library(${objects} OBJECT)
      target_include_directories(${objects} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
      target_compile_definitions(${objects} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
      target_compile_definitions(${objects} PRIVATE VARIATE_TARGET=${name} VARIATE_USE_HIGHWAY HWY_COMPILE_ONLY_STATIC)
      target_compile_options(${objects} PRIVATE ${${name}_flags} $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>
                                                ${VARIATE_SIMD_OPTIONS})

      set(isolated ${CMAKE_CURRENT_BINARY_DIR}/${objects}.isolated.o)
      string(LENGTH ${name} length)
      add_custom_command(
        OUTPUT ${isolated}
        COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${isolated}.linked
                $<FILTER:$<TARGET_OBJECTS:${objects}>,EXCLUDE,[.]gch>
        COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=_ZN7variate${length}${name}*
                --keep-global-symbol=_ZNK7variate${length}${name}* ${isolated}.linked ${isolated}
        DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
        COMMAND_EXPAND_LISTS VERBATIM)
      target_sources(${target} PRIVATE ${isolated})
    endif()
    target_sources(${objects} PRIVATE ${ARGN})
  endforeach()
endfunction()
