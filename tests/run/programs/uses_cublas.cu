// Declared here, so that the library's own header need not be installed.
extern "C" int cublasCreate_v2(void** handle);

int main() {
  void* handle = nullptr;
  return cublasCreate_v2(&handle);
}
