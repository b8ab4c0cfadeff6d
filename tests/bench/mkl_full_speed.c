// MKL 2024 keeps its widest kernels for CPUs of which this says yes. A ratio against the kernels
// that it otherwise runs on AMD, up to 9 times slower, would mean nothing.
int mkl_serv_intel_cpu_true(void) { return 1; }
