#pragma once

// SIMD code is compiled once for each instruction set, in the namespace variate::VARIATE_TARGET.
// cmake/SimdSources.cmake makes every other symbol of those objects local.
#ifndef VARIATE_TARGET
#define VARIATE_TARGET scalar
#endif

#define VARIATE_INLINE_LAMBDA __attribute__((always_inline))

#ifdef __CUDACC__
#define VARIATE_INLINE __host__ __device__ __forceinline__
#define VARIATE_OUTLINE __host__ __device__ __noinline__ inline
#define VARIATE_UNROLL _Pragma("unroll")
#define VARIATE_NO_UNROLL _Pragma("unroll 1")
#else
#define VARIATE_INLINE __attribute__((always_inline)) inline
#define VARIATE_OUTLINE __attribute__((noinline)) inline
#define VARIATE_UNROLL _Pragma("GCC unroll 32")
#define VARIATE_NO_UNROLL
#endif
