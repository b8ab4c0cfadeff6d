variate_add_layer(cpu
  SOURCES row_executor.cc
  SIMD_SOURCES draw.cc affine.cc brownian.cc cipher_bijection.cc count_tree.cc executor.cc inversion.cc normalize.cc output.cc permutation.cc race.cc sequential_cdf.cc
               short_rows.cc tile.cc transform.cc
  DEPENDS variate_algorithms)
# The scalar variant serves only CPUs without FMA, where library calls take most of its time.
target_compile_options(variate_cpu PRIVATE $<$<CONFIG:Release>:-O1>)
# Its conversions are plain loops, which only -O3 vectorizes.
set_property(SOURCE output.cc PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
