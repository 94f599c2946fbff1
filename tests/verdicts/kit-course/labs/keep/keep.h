#pragma once

#include "limit.h"

// The lab supplies this one.
extern "C" Limit limit_on_file();

// Copies the values of x that are below *limit to y, in any order, and returns how many they are.
// `limit` is on the host, and `counter` is room for one int on the device.
int keep(const short* x, short* y, int n, const int* limit, int* counter);
