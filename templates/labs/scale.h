#pragma once

// Sets y[i] = factor * x[i] for each i below n. Both arrays are in device memory.
void scale(const float* x, float* y, float factor, int n);
