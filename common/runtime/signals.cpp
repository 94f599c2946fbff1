// Tells the device of every fault. It either opens a page of managed memory, or explains a crash.
#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "common/runtime/connection.h"
#include "common/runtime/host_arrays.h"

namespace gpulab::runtime {
namespace {

struct Interrupted {
  Word instruction = 0;
  Word stack_pointer = 0;
  wire::Touch touch = wire::Touch::unknown;
};

// Pages that are open for one instruction, which can straddle two on each side of a copy.
struct OpenPages {
  std::array<Word, 4> pages;
  std::size_t count;
  Word size;
};
thread_local OpenPages open_pages;

#if defined(__x86_64__)

constexpr bool kCrashesWithSigtrap = false;

Interrupted inspect(const ucontext_t& context) {
  constexpr greg_t kWriteBit = 2;
  const greg_t* registers = context.uc_mcontext.gregs;
  return {static_cast<Word>(registers[REG_RIP]), static_cast<Word>(registers[REG_RSP]),
          (registers[REG_ERR] & kWriteBit) != 0 ? wire::Touch::write : wire::Touch::read};
}

void set_stepping(ucontext_t& context, bool on) {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
}

#elif defined(__aarch64__)

constexpr bool kCrashesWithSigtrap = true;  // `__builtin_trap` is a breakpoint here

Interrupted inspect(const ucontext_t& context) {
  constexpr Word kWriteBit = 0x40;
  Interrupted at{context.uc_mcontext.pc, context.uc_mcontext.sp};
  const unsigned char* next = context.uc_mcontext.__reserved;
  for (esr_context record{};; next += record.head.size) {
    std::memcpy(&record, next, sizeof record);
    if (record.head.size == 0) return at;
    if (record.head.magic == ESR_MAGIC) {
      at.touch = (record.esr & kWriteBit) != 0 ? wire::Touch::write : wire::Touch::read;
    }
  }
}

// Arm has no trap flag that a program can set, so this is a debugger's "displaced stepping": the
// thread runs a copy of the instruction that has a breakpoint after it, and is then moved back. An
// instruction that reaches managed memory does not depend on where it lies.
void set_stepping(ucontext_t& context, bool on) {
  using Code = std::array<std::uint32_t, 2>;
  constexpr std::uint32_t kBreakpoint = 0xd420'0000;  // brk #0
  thread_local void* copy = MAP_FAILED;
  thread_local Word original = 0;
  auto& pc = context.uc_mcontext.pc;
  if (!on) {
    if (original != 0 && pc - word(copy) < sizeof(Code)) pc += original - word(copy);
    return;
  }
  if (copy == MAP_FAILED) {
    copy = mmap(nullptr, sizeof(Code), PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (copy == MAP_FAILED) {
    open_pages.count = 0;  // they stay open
    return;
  }
  original = std::exchange(pc, word(copy));
  *static_cast<Code*>(copy) = {*pointer<std::uint32_t>(original), kBreakpoint};
  __builtin___clear_cache(pointer<char>(pc), pointer<char>(pc + sizeof(Code)));
}

#else
#error "gpulab runs on x86-64 and aarch64"
#endif

void die_of(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_fault(int number, siginfo_t* info, void* data) {
  ucontext_t& context = *static_cast<ucontext_t*>(data);
  set_stepping(context, false);  // an instruction can fault on a second page
  Interrupted at = inspect(context);
  const Word address = info->si_code > 0 ? word(info->si_addr) : 0;
  if (number == SIGSEGV && address == at.instruction) at.touch = wire::Touch::execute;
  // Unwinding from an instruction that does not exist would fault again.
  const wire::Stack stack = at.touch == wire::Touch::execute ? wire::Stack{} : current_stack();
  const wire::HostArray overrun = is_device_address(address) ? wire::HostArray{} : overrun_block();
  const wire::Arguments facts{static_cast<Word>(number), address,      static_cast<Word>(at.touch),
                              at.stack_pointer,          overrun.size, overrun.allocated_by};
  if (!can_make_call() || call("gpulabSignal", facts, &stack) != 0) die_of(number);
  if (open_pages.count > 0) set_stepping(context, true);
}

void on_trap(int number, siginfo_t* info, void* data) {
  if (open_pages.count == 0)
    return kCrashesWithSigtrap ? on_fault(number, info, data) : die_of(number);
  while (open_pages.count > 0) {
    mprotect(pointer(open_pages.pages[--open_pages.count]), open_pages.size, PROT_NONE);
  }
  set_stepping(*static_cast<ucontext_t*>(data), false);
}

}  // namespace

void catch_signals() {
  // The handler needs a stack of its own to report that the program's has overflowed.
  static std::array<char, std::size_t{128} << 10> own_stack;
  stack_t stack{};
  stack.ss_sp = own_stack.data();
  stack.ss_size = own_stack.size();
  sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = on_fault;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(number, &action, nullptr);
  }
  action.sa_sigaction = on_trap;
  sigaction(SIGTRAP, &action, nullptr);
}

void open_for_one_instruction(Word page, Word size) {
  mprotect(pointer(page), size, PROT_READ | PROT_WRITE);
  if (open_pages.count < open_pages.pages.size()) {
    open_pages.pages[open_pages.count++] = page;
    open_pages.size = size;
  }
}

// For the harness, which may be in a signal's handler. It returns if the device cannot be told now.
extern "C" void gpulab_stop_endless_loop(wire::Endless how) {
  if (can_make_call()) call("gpulabEndlessLoop", {static_cast<Word>(how)});
}

}  // namespace gpulab::runtime
