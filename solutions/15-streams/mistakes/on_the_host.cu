// loses: gate
#include "recording.h"

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  std::vector<float> x(recording.length()), y(recording.outputs());
  while (recording.read(x.data())) {
    for (int i = 0; i < recording.outputs(); ++i) {
      y[i] = 0;
      for (int t = 0; t < recording.taps(); ++t) y[i] += recording.filter()[t] * x[kStride * i + t];
    }
    recording.write(y.data());
  }
}
