//go:build mips || mips64 || ppc64 || s390x

package variate

// Tensor data is copied between messages and slices without byte swapping, so a big-endian build must fail.
var _ int = "variate needs a little-endian machine"
