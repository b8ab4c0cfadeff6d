// What check-ptx must reject, when built with nvcc's defaults or with fast math.
__global__ void Inexact(float* x) {
  x[0] = x[1] / x[2];
  x[3] = x[4] * x[5];
  x[6] = x[7] < 0 ? x[7] : 0;
}
