// Prints what the calls on arrays, textures and surfaces return. texture_codes.txt holds the
// answers of CUDA 13.0 on an H200, which has the H100's chip.
#include <cstdio>

#define SHOW(...) std::printf("%s: %d\n", #__VA_ARGS__, static_cast<int>(__VA_ARGS__))

constexpr auto kSigned = cudaChannelFormatKindSigned;
constexpr auto kUnsigned = cudaChannelFormatKindUnsigned;
constexpr auto kReal = cudaChannelFormatKindFloat;
constexpr cudaChannelFormatDesc kFloat{32, 0, 0, 0, kReal};
constexpr cudaChannelFormatDesc kInt{32, 0, 0, 0, kSigned};
constexpr cudaChannelFormatDesc kByte{8, 0, 0, 0, kUnsigned};
constexpr auto kIn = cudaMemcpyHostToDevice;
constexpr auto kOut = cudaMemcpyDeviceToHost;
constexpr auto kWithin = cudaMemcpyDeviceToDevice;

cudaArray_t array_of(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = kFloat) {
  cudaArray_t array = nullptr;
  cudaMalloc3DArray(&array, &format, extent, flags);
  return array;
}

cudaError_t allocate(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = kFloat) {
  cudaArray_t array = nullptr;
  const cudaError_t result = cudaMalloc3DArray(&array, &format, extent, flags);
  cudaFreeArray(array);
  return result;
}

void describe(cudaArray_t array) {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  unsigned flags = 0;
  cudaArrayGetInfo(&format, &extent, &flags, array);
  std::printf("%zu x %zu x %zu of %d %d %d %d kind %d, flags %u\n", extent.width, extent.height,
              extent.depth, format.x, format.y, format.z, format.w, format.f, flags);
}

void allocations() {
  SHOW(allocate({0, 0, 0}));
  SHOW(allocate({0, 4, 0}));
  SHOW(allocate({4, 0, 4}));
  SHOW(allocate({131072, 0, 0}));
  SHOW(allocate({131073, 0, 0}));
  SHOW(allocate({131073, 1, 0}));
  SHOW(allocate({1, 65536, 0}));
  SHOW(allocate({1, 65537, 0}));
  SHOW(allocate({16384, 1, 1}));
  SHOW(allocate({16385, 1, 1}));
  SHOW(allocate({1, 1, 32768}));
  SHOW(allocate({8193, 1, 16385}));
  SHOW(allocate({4, 0, 2048}, cudaArrayLayered));
  SHOW(allocate({4, 4, 2049}, cudaArrayLayered));
  SHOW(allocate({32769, 1, 1}, cudaArrayLayered));
  SHOW(allocate({4, 4, 0}, cudaArrayLayered));
  SHOW(allocate({4, 4, 6}, cudaArrayCubemap));
  SHOW(allocate({4, 5, 6}, cudaArrayCubemap));
  SHOW(allocate({4, 4, 12}, cudaArrayCubemap));
  SHOW(allocate({4, 4, 12}, cudaArrayCubemap | cudaArrayLayered));
  SHOW(allocate({4, 4, 13}, cudaArrayCubemap | cudaArrayLayered));
  SHOW(allocate({4, 4, 2052}, cudaArrayCubemap | cudaArrayLayered));
  SHOW(allocate({4, 0, 0}, cudaArrayTextureGather));
  SHOW(allocate({4, 4, 4}, cudaArrayTextureGather));
  SHOW(allocate({32769, 1, 0}, cudaArrayTextureGather));
  SHOW(allocate({32769, 0, 0}, cudaArraySurfaceLoadStore));
  SHOW(allocate({131072, 1, 0}, cudaArraySurfaceLoadStore));
  SHOW(allocate({4, 4, 0}, 0x1000));
  SHOW(allocate({4, 4, 0}, 0, {32, 32, 32, 0, kReal}));
  SHOW(allocate({4, 4, 0}, 0, {8, 8, 8, 0, kUnsigned}));
  SHOW(allocate({4, 4, 0}, 0, {64, 0, 0, 0, kReal}));
  SHOW(allocate({4, 4, 0}, 0, {8, 0, 0, 0, kReal}));
  SHOW(allocate({4, 4, 0}, 0, {16, 16, 0, 0, kReal}));
  SHOW(allocate({4, 4, 0}, 0, {8, 16, 0, 0, kSigned}));
  SHOW(allocate({4, 4, 0}, 0, {0, 8, 0, 0, kSigned}));
  SHOW(allocate({4, 4, 0}, 0, cudaCreateChannelDesc<double>()));
  cudaArray_t array = nullptr;
  SHOW(cudaMallocArray(&array, &kFloat, 0));
  SHOW(cudaMallocArray(&array, &kFloat, 4, 4, cudaArrayLayered));
  SHOW(cudaMallocArray(nullptr, &kFloat, 4));
  SHOW(cudaMallocArray(&array, &kByte, 5));
  describe(array);
  cudaChannelFormatDesc format{};
  SHOW(cudaGetChannelDesc(&format, array));
  SHOW(format.x);
  SHOW(cudaGetChannelDesc(&format, nullptr));
  SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
  SHOW(cudaArrayGetInfo(&format, nullptr, nullptr, nullptr));
  SHOW(cudaFree(array));
  SHOW(cudaFreeArray(array));
  SHOW(cudaFreeArray(nullptr));
  size_t widest = 0;
  SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &kFloat, 0));
  SHOW(widest);
}

void mipmaps() {
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArray_t level = nullptr, again = nullptr;
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat, {32769, 0, 0}, 2));
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat, {32769, 1, 0}, 2));
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat, {13, 3, 0}, 0));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 0));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat, {13, 3, 20}, 9, cudaArrayLayered));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 4));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 3));
  describe(level);
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat, {13, 3, 20}, 9, cudaArraySurfaceLoadStore));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 5));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 4));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 2));
  describe(level);
  cudaGetMipmappedArrayLevel(&again, mipmap, 2);
  SHOW(again == level);
  SHOW(cudaFreeArray(level));
  SHOW(cudaGetMipmappedArrayLevel(&level, nullptr, 0));
  SHOW(cudaFreeMipmappedArray(mipmap));
  SHOW(cudaFreeMipmappedArray(nullptr));
}

void show_contents(cudaArray_t array) {
  float all[12] = {};
  cudaMemcpy2DFromArray(all, 16, array, 0, 0, 16, 3, kOut);
  for (const float one : all) std::printf("%g ", one);
  std::puts("");
}

void copies() {
  float host[64];
  for (int i = 0; i < 64; ++i) host[i] = i;
  float* device;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, kIn);
  const cudaArray_t a = array_of({4, 3, 0}), b = array_of({4, 3, 0}), wide = array_of({6, 2, 0});
  const cudaArray_t line = array_of({4, 0, 0}), volume = array_of({4, 3, 2});
  const cudaArray_t bytes = array_of({16, 3, 0}, 0, kByte);
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 16, 20, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 32, 20, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 16, 2, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 8, 16, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 0, 16, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 4, 0, host, 16, 16, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 1, host, 16, 16, 3, kIn));
  SHOW(cudaMemcpy2DToArray(a, 1, 0, host, 16, 4, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 16, 3, 1, kIn));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 16, 16, 3, kOut));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 16, 16, 3, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host, 16, 16, 3, kWithin));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, device, 16, 16, 3, kIn));
  SHOW(cudaMemcpy2DToArray(a, 99, 0, host, 16, 0, 3, kIn));
  SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host, 16, 16, 3, kIn));
  SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 16, 16, 0, kIn));
  SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 16, 16, 2, kIn));
  SHOW(cudaMemcpy2DToArray(volume, 0, 0, host, 16, 16, 3, kIn));
  SHOW(cudaMemcpy2DToArray(volume, 0, 0, host, 16, 16, 6, kIn));
  SHOW(cudaMemcpy2DToArrayAsync(a, 0, 0, device, 20, 16, 3, cudaMemcpyDefault));
  show_contents(a);
  SHOW(cudaMemcpy2DFromArray(host, 16, a, 0, 0, 16, 3, kIn));
  SHOW(cudaMemcpy2DFromArray(host, 8, a, 0, 0, 16, 3, kOut));
  SHOW(cudaMemcpy2DFromArrayAsync(device, 16, a, 4, 1, 8, 2, kWithin));
  SHOW(cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 16, 3, kIn));
  SHOW(cudaMemcpy2DArrayToArray(bytes, 0, 0, a, 0, 0, 16, 3));
  SHOW(cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 16, 3));
  SHOW(cudaMemcpy2DArrayToArray(b, 8, 0, a, 0, 1, 8, 2));
  show_contents(b);

  SHOW(cudaMemcpyToArray(a, 0, 0, host, 52, kIn));
  SHOW(cudaMemcpyToArray(a, 0, 0, host, 48, kOut));
  SHOW(cudaMemcpyToArray(a, 20, 0, host, 4, kIn));
  SHOW(cudaMemcpyToArray(volume, 0, 0, host, 96, kIn));
  SHOW(cudaMemcpyToArray(a, 0, 0, host, 48, kIn));
  SHOW(cudaMemcpyToArrayAsync(a, 8, 0, host + 20, 28, kIn));
  show_contents(a);
  SHOW(cudaMemcpyArrayToArray(wide, 0, 0, a, 0, 0, 48));
  SHOW(cudaMemcpyFromArray(host, wide, 20, 0, 8, kOut));
  SHOW(host[1]);
  SHOW(cudaMemcpyFromArrayAsync(host, wide, 20, 1, 8, kOut));

  const cudaMemcpy3DParms whole{
      .srcPtr = {host, 16, 4, 3}, .dstArray = volume, .extent = {4, 3, 2}, .kind = kIn};
  cudaMemcpy3DParms copy;
#define SHOW_3D(...) SHOW((copy = whole, __VA_ARGS__, cudaMemcpy3D(&copy)))
  SHOW_3D(copy.extent.width = 16);
  SHOW_3D(copy.extent.width = 16, copy.srcPtr.pitch = 64);
  SHOW_3D(copy.extent.depth = 3);
  SHOW_3D(copy.extent.depth = 0);
  SHOW_3D(copy.dstPos.x = 1);
  SHOW_3D(copy.srcPtr.pitch = 4);
  SHOW_3D(copy.srcPtr.ysize = 2);
  SHOW_3D(copy.dstPtr.ptr = device);
  SHOW_3D(copy.kind = kOut);
  SHOW_3D(copy.srcPtr = {}, copy.srcArray = bytes, copy.extent.depth = 1, copy.kind = kWithin);
  SHOW_3D(copy.kind = cudaMemcpyDefault);
  SHOW_3D(copy.srcPtr = {}, copy.srcArray = volume, copy.srcPos = {1, 1, 1}, copy.dstArray = a,
          copy.dstPos = {2, 0, 0}, copy.extent = {2, 2, 1}, copy.kind = kWithin);
  show_contents(a);
  SHOW(cudaMemcpy(a, host, 16, kIn));
}

cudaResourceDesc in(cudaArray_t array) { return {cudaResourceTypeArray, {.array = {array}}}; }

cudaResourceDesc in(void* memory, size_t bytes, cudaChannelFormatDesc format = kFloat) {
  return {cudaResourceTypeLinear, {.linear = {memory, format, bytes}}};
}

cudaResourceDesc in(void* memory, size_t width, size_t height, size_t pitch) {
  return {cudaResourceTypePitch2D, {.pitch2D = {memory, kFloat, width, height, pitch}}};
}

cudaError_t texture(const cudaResourceDesc& resource, const cudaTextureDesc& how = {}) {
  cudaTextureObject_t object = 0;
  return cudaCreateTextureObject(&object, &resource, &how, nullptr);
}

cudaError_t surface(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t object = 0;
  return cudaCreateSurfaceObject(&object, &resource);
}

void objects() {
  constexpr auto kLinear = cudaFilterModeLinear;
  constexpr auto kNormalized = cudaReadModeNormalizedFloat;
  static char host[4096];
  char* device;
  cudaMalloc(&device, 4096);
  const cudaArray_t floats = array_of({4, 4, 0}, cudaArraySurfaceLoadStore);
  const cudaArray_t ints = array_of({4, 4, 0}, 0, kInt), bytes = array_of({4, 4, 0}, 0, kByte);
  SHOW(texture(in(nullptr)));
  SHOW(texture({static_cast<cudaResourceType>(7)}));
  SHOW(texture(in(floats), {.readMode = kNormalized}));
  SHOW(texture(in(ints), {.readMode = kNormalized}));
  SHOW(texture(in(ints), {.filterMode = kLinear}));
  SHOW(texture(in(ints), {.filterMode = kLinear, .readMode = kNormalized}));
  SHOW(texture(in(bytes), {.filterMode = kLinear}));
  SHOW(texture(in(bytes), {.mipmapFilterMode = kLinear}));
  SHOW(texture(in(bytes), {.filterMode = kLinear, .readMode = kNormalized}));
  SHOW(texture(in(floats), {.seamlessCubemap = 1}));
  SHOW(texture(in(floats), {.addressMode = {static_cast<cudaTextureAddressMode>(7)}}));
  SHOW(texture(in(floats), {.filterMode = static_cast<cudaTextureFilterMode>(7)}));
  SHOW(texture(in(device, 4096)));
  SHOW(texture(in(device, 4095)));
  SHOW(texture(in(device, 8192)));
  SHOW(texture(in(device, size_t{1} << 29)));
  SHOW(texture(in(device, size_t{1} << 31)));
  SHOW(texture(in(device, 0)));
  SHOW(texture(in(device + 4, 16)));
  SHOW(texture(in(device + 256, 16)));
  SHOW(texture(in(device + 512, 16)));
  SHOW(texture(in(nullptr, 16)));
  SHOW(texture(in(host + (512 - reinterpret_cast<size_t>(host) % 512), 16)));
  SHOW(texture(in(device, 48, {32, 32, 32, 0, kReal})));
  SHOW(texture(in(device, 48, {})));
  SHOW(texture(in(device, 16, kInt), {.filterMode = kLinear}));
  SHOW(texture(in(device, 8, 4, 32)));
  SHOW(texture(in(device, 9, 4, 32)));
  SHOW(texture(in(device, 4, 4, 16)));
  SHOW(texture(in(device, 0, 4, 32)));
  SHOW(texture(in(device, 8, 0, 32)));
  SHOW(texture(in(device, 8, 400, 32)));
  SHOW(texture(in(device, 8, 65001, 32)));
  SHOW(texture(in(device + 32, 8, 4, 32)));
  SHOW(surface(in(floats)));
  SHOW(surface(in(ints)));
  SHOW(surface(in(nullptr)));
  SHOW(surface(in(device, 16)));

  cudaResourceDesc resource = in(floats);
  cudaTextureDesc how{.addressMode = {cudaAddressModeMirror}, .filterMode = kLinear};
  cudaTextureObject_t object = 0;
  SHOW(cudaCreateTextureObject(&object, &resource, nullptr, nullptr));
  SHOW(cudaCreateTextureObject(&object, &resource, &how, nullptr));
  SHOW(cudaGetTextureObjectResourceDesc(&(resource = {}), object));
  SHOW(resource.res.array.array == floats);
  SHOW(cudaGetTextureObjectTextureDesc(&(how = {}), object));
  SHOW(how.addressMode[0]);
  SHOW(how.filterMode);
  SHOW(cudaDestroyTextureObject(object));
  SHOW(cudaDestroyTextureObject(object));
  SHOW(cudaGetTextureObjectTextureDesc(&how, object));
  SHOW(cudaDestroyTextureObject(0));
  SHOW(cudaDestroyTextureObject(123456));
  SHOW(cudaCreateSurfaceObject(&object, &resource));
  SHOW(cudaGetSurfaceObjectResourceDesc(&resource, object));
  SHOW(cudaDestroySurfaceObject(object));
  SHOW(cudaDestroySurfaceObject(object));
  SHOW(cudaDestroySurfaceObject(0));
}

int main() {
  allocations();
  copies();
  objects();
  mipmaps();
  return 0;
}
