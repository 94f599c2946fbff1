// Lab 16's fastest.cu, under a name that 16-attention.py can find.
#include "fastest.cu"

extern "C" void fastest_attention(const float* q, const float* k, const float* v, float* out,
                                  int heads, int m, int n) {
  attention(q, k, v, out, heads, m, n);
}
