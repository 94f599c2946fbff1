// Does what its argument names. An arrow marks the line that gpulab must blame for it.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

void launch_scaling(int* values, int threads, int by);
extern "C" int cufftPlan1d(int* plan, int size, int type, int batch);

namespace {

int* one_to_four() {
  const int host[] = {1, 2, 3, 4};
  int* values = nullptr;
  cudaMalloc(&values, sizeof host);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  return values;
}

int last_of(const int* values) {
  int last = 0;
  cudaMemcpy(&last, values + 3, sizeof last, cudaMemcpyDeviceToHost);
  return last;
}

int triple(int threads) {
  int* values = one_to_four();
  launch_scaling(values, threads, 3);
  const int last = last_of(values);
  cudaFree(values);
  return last == 12 ? 0 : 1;
}

int use_plugin(int copied) {
  void* plugin = dlopen("./plugin.so", RTLD_NOW);
  const int result = reinterpret_cast<int (*)(int)>(dlsym(plugin, "seven"))(copied);
  dlclose(plugin);
  return result == 7 ? 0 : 1;
}

int free_twice() {
  int* values = one_to_four();
  cudaFree(values);
  cudaFree(values);  // <- free_twice
  return 0;
}

int status_of_child() {
  int status = 1;
  wait(&status);
  return status == 0 ? 0 : 1;
}

int fork_first() { return fork() == 0 ? triple(4) : triple(4) + status_of_child(); }

int fork_late() {
  int* values = one_to_four();
  if (fork() == 0) return cudaMemset(values, 0, 4);  // <- fork_late
  status_of_child();
  return cudaFree(values);
}

// The child triples the parent's array, and waits for nothing but tells of it by an event.
int share_with_child(int threads) {
  struct {
    cudaIpcMemHandle_t memory;
    cudaIpcEventHandle_t event;
  } handles;
  int ends[2];
  if (pipe(ends) != 0) return 1;
  int* values = nullptr;
  cudaEvent_t done = nullptr;
  if (fork() == 0) {
    if (read(ends[0], &handles, sizeof handles) != sizeof handles) return 1;
    cudaIpcOpenMemHandle(reinterpret_cast<void**>(&values), handles.memory,
                         cudaIpcMemLazyEnablePeerAccess);
    cudaIpcOpenEventHandle(&done, handles.event);
    launch_scaling(values, threads, 3);
    return cudaEventRecord(done);
  }
  values = one_to_four();
  cudaEventCreateWithFlags(&done, cudaEventInterprocess | cudaEventDisableTiming);
  cudaIpcGetMemHandle(&handles.memory, values);
  cudaIpcGetEventHandle(&handles.event, done);
  if (write(ends[1], &handles, sizeof handles) != sizeof handles || status_of_child() != 0)
    return 1;
  cudaEventSynchronize(done);
  return last_of(values) == 12 ? cudaFree(values) : 1;
}

int skip_without_two_gpus() {
  int count = 0;
  cudaGetDeviceCount(&count);  // <- skip_without_two_gpus
  return count < 2 ? 0 : triple(4);
}

int skip_without_attribute() {
  int has_it = 0;
  cudaDeviceGetAttribute(&has_it, cudaDevAttrMemSyncDomainCount, 0);  // <- skip_without_attribute
  return has_it != 0 ? triple(4) : 0;
}

int choose_second_gpu() {
  return cudaSetDevice(1);  // <- choose_second_gpu
}

int use_driver() {
  CUmodule module = nullptr;
  return cuModuleLoad(&module, "kernels.cubin");  // <- use_driver
}

int use_cufft() {
  int plan = 0;
  return cufftPlan1d(&plan, 256, 0x29, 1);  // <- use_cufft
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, int (*)()> deeds = {
      {"right", [] { return triple(4); }},
      {"overrun", [] { return triple(5); }},
      {"fail", [] { return triple(4) + 7; }},
      {"plugin_twice", [] { return use_plugin(4) + use_plugin(4); }},
      {"plugin_overrun", [] { return use_plugin(8); }},
      {"free_twice", free_twice},
      {"fork_first", fork_first},
      {"fork_late", fork_late},
      {"share", [] { return share_with_child(4); }},
      {"shared_overrun", [] { return share_with_child(5); }},
      {"skip_without_two_gpus", skip_without_two_gpus},
      {"skip_without_attribute", skip_without_attribute},
      {"choose_second_gpu", choose_second_gpu},
      {"use_driver", use_driver},
      {"use_cufft", use_cufft},
  };
  return deeds.at(argv[1])();
}
