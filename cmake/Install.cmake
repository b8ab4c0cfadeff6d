# `cmake --install` and the package behind find_package(Variate).
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Variate)

# Installs the library variate_NAME as Variate::NAME.
function(variate_install_library name export)
  set_target_properties(variate_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS variate_${name} EXPORT ${export} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

# Two sets of targets, so that the engine's users need no gRPC.
get_property(layers GLOBAL PROPERTY VARIATE_LAYERS)
foreach(layer IN LISTS layers)
  variate_install_library(${layer} VariateCore)
endforeach()
install(EXPORT VariateCore NAMESPACE Variate:: DESTINATION ${package_dir})
export(EXPORT VariateCore NAMESPACE Variate:: FILE VariateCore.cmake)  # The Python engine links the built core.
install(DIRECTORY core/include/ TYPE INCLUDE)
install(FILES core/generators/sobol_data/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/variate
        RENAME sobol-direction-numbers.txt)

if(VARIATE_SERVICE)
  variate_install_library(proto VariateClient)
  variate_install_library(client VariateClient)
  install(EXPORT VariateClient NAMESPACE Variate:: DESTINATION ${package_dir})
  install(DIRECTORY client/cpp/include/ TYPE INCLUDE)
  install(FILES ${PROJECT_BINARY_DIR}/client/cpp/generated/include/variate/distributions.h
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/variate)
  install(DIRECTORY proto/variate DESTINATION ${CMAKE_INSTALL_DATADIR}/variate/proto)
  install(TARGETS variate_command)
endif()

configure_file(cmake/VariateConfig.cmake.in VariateConfig.cmake @ONLY)
write_basic_package_version_file(VariateConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/VariateConfig.cmake ${PROJECT_BINARY_DIR}/VariateConfigVersion.cmake
        DESTINATION ${package_dir})
