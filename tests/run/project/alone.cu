__global__ void clear(int* values) {
  values[threadIdx.x] = 0;  // <- alone
}

int main(int argc, char**) {
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  clear<<<1, 31 + argc>>>(values);
  cudaFree(values);
}
