# Takes the compilers and every library from the pinned packages in this directory, and nothing from the host.
set(tools ${VARIATE_RELEASE_TOOLS})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES VARIATE_RELEASE_TOOLS)

set(CMAKE_C_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-g++)
cmake_path(SET cuda_root NORMALIZE "${CMAKE_CUDA_COMPILER}/../..")

set(CMAKE_PREFIX_PATH ${tools})
set(CMAKE_FIND_ROOT_PATH ${tools} ${cuda_root} ${tools}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${tools}/lib/pkgconfig)

# Hardening, since these programs face a network.
set(CMAKE_CXX_FLAGS_INIT "-D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed")
