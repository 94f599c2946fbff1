int main(int count, char** /*arguments*/) {
  cudaIpcMemHandle_t handle;
  return count > 1 ? cudaIpcGetMemHandle(&handle, nullptr) : 0;
}
