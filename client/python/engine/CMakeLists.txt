# The variate_engine module, for the stable ABI of Python 3.12. As a subdirectory of Variate it links that build's
# core. As the top-level project it reuses the core of VARIATE_BUILD_DIR, or else compiles its own
# for this machine's CPU.
cmake_minimum_required(VERSION 4.4)
project(VariateEngine LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  cmake_path(SET source_dir NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
  set(VARIATE_BUILD_DIR ${source_dir}/build CACHE PATH "A build of Variate, whose core is reused")
  if(EXISTS ${VARIATE_BUILD_DIR}/VariateCore.cmake)
    # The headers come from the source tree, so the library must be up to date.
    execute_process(COMMAND ${CMAKE_COMMAND} --build ${VARIATE_BUILD_DIR} --target variate_core
                    COMMAND_ERROR_IS_FATAL ANY)
    find_package(Variate REQUIRED COMPONENTS core PATHS ${VARIATE_BUILD_DIR} NO_DEFAULT_PATH)
  else()
    set(VARIATE_SERVICE OFF CACHE BOOL "")
    set(VARIATE_NATIVE ON CACHE BOOL "")
    add_subdirectory(${source_dir} variate EXCLUDE_FROM_ALL)
  endif()
  include(${source_dir}/cmake/Compiler.cmake)
endif()

find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(variate_engine STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
                    arguments.cc catalogue.cc generator.cc module.cc shuffle.cc tensors.cc)
target_link_libraries(variate_engine PRIVATE Variate::core Python::NumPy)
# Modules in one domain share exception translators, but this one may have its own copy of the C++ runtime.
target_compile_definitions(variate_engine PRIVATE NB_DOMAIN=variate)
if(LINUX)
  # The stable ABI makes a call of what are otherwise macros.
  target_compile_options(variate_engine PRIVATE -fno-plt)
  # Calls into the core and the static libraries bind directly, so other copies in the process cannot interpose.
  target_link_options(variate_engine PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

# Only the wheel installs the module, so `cmake --install` of a parent project skips it.
install(TARGETS variate_engine LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES variate_engine.pyi DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

# For `make wheel`. Its compiler adds a directory of the build machine to the RPATH.
if(VARIATE_NOTICES_DIR)
  install(CODE "execute_process(COMMAND ${VARIATE_RELEASE_TOOLS}/bin/patchelf --remove-rpath
                  $<INSTALL_PREFIX>/$<TARGET_FILE_NAME:variate_engine> COMMAND_ERROR_IS_FATAL ANY)"
          COMPONENT python EXCLUDE_FROM_ALL)
  install(DIRECTORY ${VARIATE_NOTICES_DIR}/ DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT python EXCLUDE_FROM_ALL)
elseif(SKBUILD)
  install(FILES ../../../core/generators/sobol_data/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses
          RENAME sobol-direction-numbers.txt COMPONENT python EXCLUDE_FROM_ALL)
endif()
