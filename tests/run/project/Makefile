# A project as people write them, with no word of gpulab. See ../exec_test.cpp.
NVCC ?= nvcc
# Machine code alone, and for another chip.
ARCH = -gencode arch=compute_80,code=sm_80

all: app plugin.so

%.o: %.cu
	$(NVCC) $(ARCH) -dc $<

libscale.a: scale.o
	$(AR) rcs $@ $^

device_link.o: kernels.o libscale.a
	$(NVCC) $(ARCH) -dlink -o $@ $^

main.o: main.cpp
	$(CXX) -O2 -I$(CUDA_INCLUDE) -c $<

app: main.o kernels.o device_link.o libscale.a
	$(CXX) -s -o $@ $^ -L$(CUDA_INCLUDE)/../lib -lcudart_static -lcuda -lcufft -ldl

plugin.so: plugin.cu
	$(NVCC) -arch=native -G -shared -Xcompiler -fPIC -o $@ $<
