// Textures and surfaces, used rightly and wrongly. texture_samples.cu holds their arithmetic to a
// card's.
#include <numeric>
#include <vector>

#include "scenario.h"

constexpr int kSide = 16;
constexpr int kRowBytes = kSide * sizeof(float);
const dim3 kSquare(kSide, kSide);

// A square of floats that frees itself. The texel at (x, y) holds y * side + x, in the rows given.
struct Picture {
  explicit Picture(int side = kSide, int rows_set = -1) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array, &format, side, side, cudaArraySurfaceLoadStore);
    std::vector<float> texels(side * side);
    std::iota(texels.begin(), texels.end(), 0.0F);
    const size_t row = side * sizeof(float);
    cudaMemcpy2DToArray(array, 0, 0, texels.data(), row, row, rows_set < 0 ? side : rows_set,
                        cudaMemcpyHostToDevice);
  }
  ~Picture() { cudaFreeArray(array); }

  operator cudaResourceDesc() const {
    cudaResourceDesc resource{cudaResourceTypeArray};
    resource.res.array.array = array;
    return resource;
  }
  float at(int x, int y) const {
    float texel = -1;
    cudaMemcpy2DFromArray(&texel, 4, array, 4 * x, y, 4, 1, cudaMemcpyDeviceToHost);
    return texel;
  }

  cudaArray_t array = nullptr;
};

cudaResourceDesc integers_in(void* memory, size_t bytes = kBytes) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {memory, cudaCreateChannelDesc<int>(), bytes};
  return resource;
}

struct Texture {
  explicit Texture(const cudaResourceDesc& resource,
                   cudaTextureFilterMode filter = cudaFilterModePoint) {
    cudaTextureDesc how{};
    how.filterMode = filter;
    cudaCreateTextureObject(&handle, &resource, &how, nullptr);
  }
  ~Texture() { cudaDestroyTextureObject(handle); }
  operator cudaTextureObject_t() const { return handle; }

  cudaTextureObject_t handle = 0;
};

struct Surface {
  explicit Surface(const cudaResourceDesc& resource) {
    cudaCreateSurfaceObject(&handle, &resource);
  }
  ~Surface() { cudaDestroySurfaceObject(handle); }
  operator cudaSurfaceObject_t() const { return handle; }

  cudaSurfaceObject_t handle = 0;
};

__device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void sample(int* to, cudaTextureObject_t from, float shift = 0) {
  to[row() * kSide + column()] = tex2D<float>(from, column() + 0.5F, row() + 0.5F + shift);  // <-
}
SCENARIO(object_never_created, "error api-error") { sample<<<1, kSquare>>>(OnDevice(), 0); }
SCENARIO(surface_given_for_a_texture, "error api-error") {
  sample<<<1, kSquare>>>(OnDevice(), Surface(Picture()));
}
SCENARIO(image_fetched_from_linear_memory, "error api-error") {
  OnDevice from;
  sample<<<1, kSquare>>>(OnDevice(), Texture(integers_in(from)));
}
SCENARIO(object_destroyed_after_replays, "error use-after-free") {
  Picture picture;
  OnDevice to;
  Texture texture(picture);
  for (int round = 0; round < 8; ++round) {
    if (round == 6) cudaDestroyTextureObject(texture);
    sample<<<1, kSquare>>>(to, texture);
  }
  texture.handle = 0;
}
SCENARIO(array_freed_behind_its_object, "error use-after-free") {
  const Texture texture{Picture()};
  sample<<<1, kSquare>>>(OnDevice(), texture);
}
SCENARIO(blend_reaches_a_row_that_was_never_copied, "error uninitialized") {
  Picture picture(kSide + 1, kSide);
  OnDevice to;
  sample<<<1, kSquare>>>(to, Texture(picture, cudaFilterModeLinear), 0.25F);
  sink = first_of(to + kCount - 1);
}
SCENARIO(array_refilled_in_another_stream, "error missing-sync") {
  Picture picture;
  OnDevice to, zeros;
  Texture texture(picture, cudaFilterModeLinear);
  sample<<<1, 1, 0, new_stream()>>>(to, texture, 0.25F);
  cudaMemcpy2DToArrayAsync(picture.array, 0, 1, zeros, kRowBytes, kRowBytes, 1,
                           cudaMemcpyDeviceToDevice, new_stream());
}

SCENARIO(blend_gives_no_weight_to_an_unset_row, "none") {
  Picture picture(kSide + 1, kSide);
  OnDevice to;
  sample<<<1, kSquare>>>(to, Texture(picture, cudaFilterModeLinear));
  REQUIRE(first_of(to + kCount - 1) == 15 * 17 + 15);
}

SCENARIO(replayed_launch_sees_new_texels, "none") {
  Picture picture;
  OnDevice to;
  Texture texture(picture);
  const float seven = 7;
  for (int round = 0; round < 8; ++round) {
    if (round == 6) cudaMemcpy2DToArray(picture.array, 0, 0, &seven, 4, 4, 1, cudaMemcpyDefault);
    sample<<<1, kSquare>>>(to, texture);
    REQUIRE(first_of(to) == (round >= 6 ? 7 : 0));
  }
}

__global__ void fetch(int* to, cudaTextureObject_t from, int shift) {
  to[column()] = tex1Dfetch<int>(from, column() + shift) + 1;  // <-
}
SCENARIO(object_larger_than_its_memory, "error out-of-bounds") {
  OnDevice from, to;
  fetch<<<1, kCount>>>(to, Texture(integers_in(from, 2 * kBytes)), 1);
}
SCENARIO(object_on_host_memory, "error wrong-side") {
  alignas(512) static int from[kCount];
  fetch<<<1, kCount>>>(OnDevice(), Texture(integers_in(from)), 0);
}
SCENARIO(neighbour_overwritten_in_place, "error race") {
  OnDevice values;
  fetch<<<1, kCount>>>(values, Texture(integers_in(values)), 1);
}

SCENARIO(own_element_updated_in_place_and_zero_past_the_end, "none") {
  OnDevice values, to;
  Texture texture(integers_in(values));
  fetch<<<4, kCount / 4>>>(values, texture, 0);
  fetch<<<1, kCount>>>(to, texture, 1);
  REQUIRE(first_of(to) == 2 && first_of(to + kCount - 1) == 1);
}

__global__ void fetch_floats(int* to, cudaTextureObject_t from) {
  *to = tex1Dfetch<float>(from, 0);  // <-
}
SCENARIO(integers_fetched_as_floats, "error api-error") {
  OnDevice from, to;
  fetch_floats<<<1, 1>>>(to, Texture(integers_in(from)));
}

__global__ void write_then_fetch(int* values, int* to, cudaTextureObject_t texture) {
  values[column()] = 5;  // <-
  __syncthreads();
  to[column()] = tex1Dfetch<int>(texture, column() ^ 1);  // <-
}
SCENARIO(fetch_of_what_the_launch_wrote, "error race") {
  OnDevice values, to;
  write_then_fetch<<<4, kCount / 4>>>(values, to, Texture(integers_in(values)));
}

SCENARIO(object_outlives_the_program, "warning leak") {
  OnDevice from;
  new Texture(integers_in(from));
}

SCENARIO(array_outlives_the_program, "warning leak") { new Picture; }

SCENARIO(reset_destroys_objects_and_arrays, "none") {
  new Texture(*new Picture);
  cudaDeviceReset();
}

SCENARIO(copy_wider_than_its_array, "error out-of-bounds") {
  Picture picture;
  static float texels[2 * kSide];
  cudaMemcpy2DToArray(picture.array, 4, 0, texels, kRowBytes, kRowBytes, 1,  // <-
                      cudaMemcpyHostToDevice);
}

__global__ void paint(cudaSurfaceObject_t surface, int step, int shift) {
  surf2Dwrite(1.0F + column(), surface, column() * step, row() + shift);  // <-
}
SCENARIO(surface_written_past_its_last_row, "error out-of-bounds") {
  Picture picture;
  paint<<<1, kSquare>>>(Surface(picture), 4, 1);
  REQUIRE(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}
SCENARIO(surface_column_in_texels_not_bytes, "error misaligned") {
  Picture picture;
  paint<<<1, kSquare>>>(Surface(picture), 1, 0);
  REQUIRE(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);
}
SCENARIO(surface_texel_written_by_two_blocks, "error race") {
  Picture picture;
  paint<<<2, 1>>>(Surface(picture), 0, 0);
}

__global__ void paint_past_the_edges(cudaSurfaceObject_t surface) {
  surf2Dwrite(-2.0F, surface, 4 * kSide, kSide, cudaBoundaryModeClamp);
  surf2Dwrite(-3.0F, surface, 4 * kSide, 0, cudaBoundaryModeZero);
}
SCENARIO(surface_writes_are_clamped_or_dropped, "none") {
  Picture picture;
  paint_past_the_edges<<<1, 1>>>(Surface(picture));
  REQUIRE(picture.at(15, 15) == -2 && picture.at(15, 0) == 15 && picture.at(0, 1) == 16);
}

__global__ void add_to_surface(cudaSurfaceObject_t surface, cudaTextureObject_t terms) {
  const float old = surf2Dread<float>(surface, 4 * column(), row(), cudaBoundaryModeZero);
  surf2Dwrite(old + tex2D<float>(terms, column() + 1.0F, row() + 0.5F), surface, 4 * column(),
              row(), cudaBoundaryModeZero);
}
SCENARIO(many_blocks_update_a_surface_in_place, "none") {
  Picture sums(250), terms(250);
  Surface surface(sums);
  Texture texture(terms, cudaFilterModeLinear);
  for (int round = 0; round < 3; ++round)
    add_to_surface<<<dim3(16, 16), kSquare>>>(surface, texture);
  REQUIRE(sums.at(7, 200) == 4 * (200 * 250 + 7) + 1.5F);
  REQUIRE(sums.at(249, 249) == 4 * (250 * 250 - 1));
}

__global__ void copy_corner(cudaSurfaceObject_t surface, cudaTextureObject_t same) {
  const bool is_last = column() == 255 && row() == 255;
  const float old = tex2D<float>(same, is_last ? 0 : column(), is_last ? 0 : row());  // <-
  surf2Dwrite(old + 1, surface, 4 * column(), row());                                 // <-
}
SCENARIO(last_of_many_blocks_fetches_what_the_first_wrote, "error race") {
  Picture picture(256);
  copy_corner<<<dim3(16, 16), kSquare>>>(Surface(picture), Texture(picture));
}

__global__ void write_then_read(int* to, cudaSurfaceObject_t surface) {
  surf2Dwrite(3.0F, surface, 0, 0);        // <-
  *to = surf2Dread<float>(surface, 0, 0);  // <-
}
SCENARIO(surface_read_of_what_the_launch_wrote, "warning race") {
  Picture picture;
  write_then_read<<<1, 1>>>(OnDevice(), Surface(picture));
}

__global__ void measure(int* to, cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  asm("txq.width.b32 %0, [%1];" : "=r"(to[0]) : "l"(texture));
  asm("txq.num_mipmap_levels.b32 %0, [%1];" : "=r"(to[1]) : "l"(texture));
  asm("suq.height.b32 %0, [%1];" : "=r"(to[2]) : "l"(surface));
  bool is_resident = false;
  to[3] = tex2D<float>(texture, 2, 1, &is_resident);
  to[3] *= is_resident;
}
SCENARIO(kernel_asks_about_its_objects, "none") {
  Picture small(5), large(9);
  OnDevice to;
  measure<<<1, 1>>>(to, Texture(small), Surface(large));
  REQUIRE(first_of(to) == 5 && first_of(to + 1) == 1 && first_of(to + 2) == 9);
  REQUIRE(first_of(to + 3) == 7);
}
