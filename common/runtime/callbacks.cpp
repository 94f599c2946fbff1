// The thread that runs a program's host functions, one at a time, as NVIDIA's runtime has one.
//
// It asks the device for each, and the device first finishes the work before it. From then on the
// host may know that this work is done, and a missing wait for it no longer shows. So the thread
// holds back a little, unless a call is waiting for it.
#include <pthread.h>

#include <ctime>

#include "common/runtime/connection.h"

namespace gpulab::runtime {
namespace {

constexpr long kNanosecondsPerSecond = 1'000'000'000;

struct Callbacks {
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  bool has_thread = false;
  bool is_due = false;
  bool is_urgent = false;
  Word rounds = 0;  // times that the device has been asked
  // Halved whenever it runs out, for programs that wait for their callbacks by other means.
  long patience_ns = 128'000'000;
} callbacks;

// With the lock held.
void hold_back() {
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += callbacks.patience_ns;
  until.tv_sec += until.tv_nsec / kNanosecondsPerSecond;
  until.tv_nsec %= kNanosecondsPerSecond;
  while (!callbacks.is_urgent) {
    if (pthread_cond_timedwait(&callbacks.changed, &callbacks.lock, &until) != 0) {
      callbacks.patience_ns /= 2;
      return;
    }
  }
}

wire::HostFunction next_function() {
  wire::HostFunction next;
  call("gpulabNextHostFunction", {word(&next)});
  pthread_mutex_lock(&callbacks.lock);
  ++callbacks.rounds;
  if (next.function == 0 && !callbacks.is_due) callbacks.is_urgent = false;
  pthread_cond_broadcast(&callbacks.changed);
  pthread_mutex_unlock(&callbacks.lock);
  return next;
}

void* run_host_functions(void* /*nothing*/) {
  for (;;) {
    pthread_mutex_lock(&callbacks.lock);
    while (!callbacks.is_due) pthread_cond_wait(&callbacks.changed, &callbacks.lock);
    hold_back();
    callbacks.is_due = callbacks.is_urgent = false;
    pthread_mutex_unlock(&callbacks.lock);

    for (auto next = next_function(); next.function != 0; next = next_function()) {
      if (next.takes_status != 0) {
        pointer<void(Word, int, Word)>(next.function)(next.stream, next.status, next.data);
      } else {
        pointer<void(Word)>(next.function)(next.data);
      }
    }
  }
}

}  // namespace

bool wake_callback_thread(bool is_urgent) {
  pthread_mutex_lock(&callbacks.lock);
  if (!callbacks.has_thread) {
    pthread_t thread{};
    callbacks.has_thread = pthread_create(&thread, nullptr, run_host_functions, nullptr) == 0;
  }
  const bool has_thread = callbacks.has_thread;
  callbacks.is_due = true;
  callbacks.is_urgent = callbacks.is_urgent || is_urgent;
  pthread_cond_broadcast(&callbacks.changed);
  pthread_mutex_unlock(&callbacks.lock);
  return has_thread;
}

void await_callback_thread(pthread_mutex_t& turn) {
  pthread_mutex_lock(&callbacks.lock);
  pthread_mutex_unlock(&turn);
  const Word seen = callbacks.rounds;
  callbacks.is_urgent = true;
  pthread_cond_broadcast(&callbacks.changed);
  while (callbacks.rounds == seen) pthread_cond_wait(&callbacks.changed, &callbacks.lock);
  pthread_mutex_unlock(&callbacks.lock);
  pthread_mutex_lock(&turn);
}

}  // namespace gpulab::runtime
