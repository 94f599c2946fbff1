# What builds students' code. nvcc refuses the GCC in environment.yml, and an environment holds one.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.2
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-profiler-api
  - gxx>=12 # the newest that this nvcc accepts
