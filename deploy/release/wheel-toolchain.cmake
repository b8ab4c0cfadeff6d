# The release's toolchain, for a Python module that has private copies of its libraries.
include(${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)

set(OPENSSL_USE_STATIC_LIBS ON)
# GCC 16 requires a newer libstdc++ than manylinux allows. libgcc stays shared: a process must have one unwinder.
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static-libstdc++ -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed")

# Python, NumPy, nanobind and the built core are outside the pinned packages, which are still searched first.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE BOTH)
