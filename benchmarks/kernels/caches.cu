// The memories by themselves: each kind of access, at sizes on both sides of each cache's.
#include "cases.cuh"

constexpr int kBlock = 256;
constexpr unsigned kMi = 1 << 20;
using D = const Data&;

template <class T>
__global__ void read_all(const T* in, float* out, unsigned count) {
  float sum = 0;
#pragma unroll 1
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    const T value = in[i];
    for (int j = 0; j < sizeof(T) / 4; ++j) sum += reinterpret_cast<const float*>(&value)[j];
  }
  out[thread_index()] = sum;
}

template <class T>
__global__ void copy_each(const T* in, T* out) {
  out[thread_index()] = in[thread_index()];
}

__global__ void fill_each(float4* out) { out[thread_index()] = {1, 2, 3, 4}; }

__global__ void scale_in_place(float4* data) {
  const float4 v = data[thread_index()];
  data[thread_index()] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
}

__global__ void gather_16(const float* table, float* out, unsigned count) {
  float sum = 0;
  for (int i = 0; i < 16; ++i) sum += table[__umulhi(scramble(16 * thread_index() + i), count)];
  out[thread_index()] = sum;
}

__global__ void scatter_4(float* out, unsigned count) {
  for (int i = 0; i < 4; ++i) out[(4 * thread_index() + i) * 0x9e3779b1 & (count - 1)] = i;
}

// Each thread fills the first `Fields` of a record of its own.
template <int Fields>
__global__ void fill_records(float* out, int size) {
  for (int i = 0; i < Fields; ++i) out[thread_index() * size + i] = i;
}

template <int Fields>
__global__ void add_up_records(const float* in, float* out, int size) {
  float sum = 0;
  for (int i = 0; i < Fields; ++i) sum += in[thread_index() * size + i];
  out[thread_index()] = sum;
}

// The second pass finds its row in L1, in L2 or in neither.
__global__ void read_rows_twice(const float* in, float* out, int width) {
  in += thread_index() / 32 * width;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < width; i += 32) sum += in[i];
  for (int i = threadIdx.x % 32; i < width; i += 32) sum += fabsf(in[i] - sum);
  out[thread_index()] = sum;
}

// Lanes agree on each index if `spread` is 0.
template <int Size>
__global__ void use_local_array(float* out, unsigned spread, int rounds) {
  float own[Size];
  for (int i = 0; i < Size; ++i) own[i] = i + threadIdx.x;
  unsigned at = scramble(thread_index()) & spread;
  float sum = 0;
  for (int i = 0; i < rounds; ++i) sum += own[(at = 5 * at + 1) % Size];
  out[thread_index()] = sum;
}

template <int Size>
__global__ void count_in_local_array(float* out, unsigned spread, int rounds) {
  float own[Size] = {};
  unsigned at = scramble(thread_index()) & spread;
  for (int i = 0; i < rounds; ++i) own[(at = 5 * at + 1) % Size] += 1;
  out[thread_index()] = own[at % Size];
}

__constant__ float table[8192];

// Lanes ask for `addresses` different words, `step` apart, of the table's first `size`.
__global__ void read_constants(float* out, unsigned addresses, unsigned step, unsigned size) {
  const unsigned first = threadIdx.x % addresses * step + thread_index() / 32 * 67;
  float sum = 0;
  for (int i = 0; i < 64; ++i) sum += table[(first + 17 * i) & (size - 1)];
  out[thread_index()] = sum;
}

__global__ void do_little(float* out) {
  if (thread_index() == 0) *out = 1;
}

void add_streams(std::vector<Case>& cases) {
  for (const unsigned mib : {16, 32, 48, 128}) {
    const unsigned quads = mib * kMi / 16;
    const auto add = [&](const char* name, const std::function<void(D)>& launch) {
      cases.push_back({named(name, mib), 4 * quads, launch});
    };
    add("read_mib", [=](D d) { read_all<<<1056, kBlock>>>(d.a<float4>(), d.out(), quads); });
    add("copy_mib",
        [=](D d) { copy_each<<<quads / 2 / kBlock, kBlock>>>(d.a<float4>(), d.out<float4>()); });
    add("fill_mib", [=](D d) { fill_each<<<quads / kBlock, kBlock>>>(d.out<float4>()); });
    add("scale_mib", [=](D d) { scale_in_place<<<quads / kBlock, kBlock>>>(d.out<float4>()); });
  }
  for (const unsigned warps : {4, 64}) {
    cases.push_back({named("read_words_with_warps", warps), 32 * kMi,
                     [=](D d) { read_all<<<33 * warps, 128>>>(d.a(), d.out(), 32 * kMi); }});
    cases.push_back({named("read_quads_with_warps", warps), 32 * kMi,
                     [=](D d) { read_all<<<33 * warps, 128>>>(d.a<float4>(), d.out(), 8 * kMi); }});
    cases.push_back({named("read_l2_with_warps", warps), 4 * kMi,
                     [=](D d) { read_all<<<33 * warps, 128>>>(d.a(), d.out(), 4 * kMi); }});
  }
  for (const unsigned threads : {128, 1024}) {
    cases.push_back({named("copy_words_in_blocks", threads), 16 * kMi,
                     [=](D d) { copy_each<<<16 * kMi / threads, threads>>>(d.a(), d.out()); }});
    cases.push_back({named("copy_l2_in_blocks", threads), 2 * kMi,
                     [=](D d) { copy_each<<<2 * kMi / threads, threads>>>(d.a(), d.out()); }});
    cases.push_back(
        {named("idle_blocks", threads), 1, [=](D d) { do_little<<<32768, threads>>>(d.out()); }});
  }
}

void add_scattered(std::vector<Case>& cases) {
  for (const unsigned kib : {128, 256, 512, 4096, 49152, 131072}) {
    cases.push_back({named("gather_kib", kib), std::max(256 * kib, kMi),
                     [=](D d) { gather_16<<<2048, kBlock>>>(d.a(), d.out(), 256 * kib); }});
  }
  for (const unsigned mib : {16, 64}) {
    cases.push_back({named("scatter_mib", mib), mib * kMi / 4,
                     [=](D d) { scatter_4<<<4096, kBlock>>>(d.out(), mib * kMi / 4); }});
  }
  for (const unsigned width : {1024, 4096}) {
    cases.push_back({named("read_rows_twice", width), 32 * kMi, [=](D d) {
                       read_rows_twice<<<32 * kMi / width / 8, kBlock>>>(d.a(), d.out(), width);
                     }});
  }
}

template <int Fields>
void add_records(std::vector<Case>& cases, unsigned size) {
  const std::string name = Fields == 1 ? "one_field" : "records";
  constexpr unsigned kWords = 24 * kMi;
  const unsigned grid = kWords / size / kBlock;
  cases.push_back({named("fill_" + name, size), kWords,
                   [=](D d) { fill_records<Fields><<<grid, kBlock>>>(d.out(), size); }});
  cases.push_back({named("read_" + name, size), kWords,
                   [=](D d) { add_up_records<Fields><<<grid, kBlock>>>(d.a(), d.out(), size); }});
}

template <int Size>
void add_local_arrays(std::vector<Case>& cases) {
  for (const unsigned spread : {0U, ~0U}) {
    const std::string suffix = spread == 0 ? "" : "_at_random";
    cases.push_back({named("read_local" + suffix, Size), kMi,
                     [=](D d) { use_local_array<Size><<<2112, kBlock>>>(d.out(), spread, 128); }});
    cases.push_back({named("count_in_local" + suffix, Size), kMi, [=](D d) {
                       count_in_local_array<Size><<<2112, kBlock>>>(d.out(), spread, 64);
                     }});
  }
}

void add_constants(std::vector<Case>& cases) {
  const auto add = [&](const std::string& name, unsigned addresses, unsigned step, unsigned size) {
    cases.push_back({name, kMi, [=](D d) {
                       read_constants<<<1056, kBlock>>>(d.out(), addresses, step, size);
                     }});
  };
  for (const unsigned addresses : {1, 8, 32})
    add(named("constant_addresses", addresses), addresses, 1, 256);
  for (const unsigned size : {512, 8192}) {
    add(named("constant_words", size), 1, 1, size);
    add(named("constant_words_apart", size), 8, 37, size);
  }
}

int main(int argc, char** argv) {
  std::vector<Case> cases;
  add_streams(cases);
  add_scattered(cases);
  add_records<1>(cases, 8);
  add_records<1>(cases, 32);
  add_records<7>(cases, 7);
  add_records<32>(cases, 32);
  add_local_arrays<16>(cases);
  add_local_arrays<64>(cases);
  add_constants(cases);
  return run_cases(cases, argc, argv);
}
