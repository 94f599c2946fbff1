int main(int count, char** /*arguments*/) {
  cudaGraph_t graph;
  return count > 1 ? cudaGraphCreate(&graph, 0) : 0;
}
