#pragma once

// Sets y[i] = factor * x[i] for each i below n. Both arrays are in device memory, and n is from 1
// to 2^22.
void scale(const float* x, float* y, float factor, int n);
