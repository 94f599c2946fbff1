// A stand-in for libwb, with its command line and its files, and a few of its calls.
#pragma once

struct wbArg_t {
  char* inputs[2];
  char* expected;
  char* output;
};

wbArg_t wbArg_read(int argc, char** argv);
inline char* wbArg_getInputFile(wbArg_t args, int index) { return args.inputs[index]; }
inline char* wbArg_getExpectedOutputFile(wbArg_t args) { return args.expected; }
void* wbImport(const char* file, int* length);
// Says whether the values are those of the expected file, and saves them.
bool wbSolution(wbArg_t args, void* values, int length);
