// A function for each kind of sled, and for each kind of function that must have none.
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

static jmp_buf jump_buffer;

extern "C" {

KEPT int returns(int x) { return x + 1; }
KEPT int tail_calls(int x) { return returns(x * 2); }
KEPT size_t measures(const char* text) { return strlen(text); }
KEPT int waits() { return usleep(1) + 1; }
KEPT void throws() { throw 1; }

KEPT void jumps() {
  if (setjmp(jump_buffer) == 0) longjmp(jump_buffer, 1);
}

KEPT void catches() {
  try {
    throws();
  } catch (int) {
    returns(0);
  }
  asm volatile("");
}

KEPT __attribute__((no_instrument_function)) int excluded() { return usleep(1) + 1; }
__attribute__((naked)) int naked() { asm(".byte 0x31, 0xc0, 0xc3"); }  // xor %eax, %eax; ret
}

int main() {
  measures("");
  catches();
  jumps();
  return tail_calls(1) + waits() + excluded() + naked() - 5;
}
