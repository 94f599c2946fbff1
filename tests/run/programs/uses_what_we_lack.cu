int main(int count, char** /*arguments*/) {
  cudaGraphicsResource_t picture = nullptr;
  return count > 1 ? cudaGraphicsUnregisterResource(picture) : 0;
}
