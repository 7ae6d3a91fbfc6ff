// Calls each function of shapes.S with 0, 1 and 2, and prints the results. With an argument, it has
// the applier step through them instead.

#include <stdio.h>
#include <string.h>

// clang-format off
#define UNWINDABLE(X) \
  X(plain) X(framed) X(tail_jump) X(conditional_tail) X(pointer_tail) X(loops_to_start) \
  X(hops_to_padding) X(hops_past_frame) X(calls_at_once) X(calls_pointer_at_once) X(lone_return) \
  X(loops_after_a_byte) X(tiny) X(lender) X(switches) X(goes_to_label_or_function) \
  X(computes_jump) X(has_cold_part) X(makes_system_call) X(repeats_system_call) X(passes_flags) \
  X(holds_table) X(holds_constant) X(skips_prefix) X(counts_with_rcx) X(entered_from_nowhere) \
  X(goes_through_variable) X(calls_cancellation_point) X(calls_after_system_call) \
  X(has_stray_bytes) X(stays_after_system_call) X(has_short_prologue) X(has_short_exit)
#ifdef FIXED
#define AT_FIXED_ADDRESSES(X) X(indexes_table) X(absolute_switch) X(picks_function)
#else
#define AT_FIXED_ADDRESSES(X)
#endif
#define OTHERS(X) \
  X(runs_on) X(nowhere) X(no_unwind_table) X(reads_table) X(loads_table) X(keeps_target) \
  X(jumps_into_steps) AT_FIXED_ADDRESSES(X)
// clang-format on

typedef long Shape(long);
#define DECLARE(name) Shape name;
UNWINDABLE(DECLARE)
OTHERS(DECLARE)
#define LIST(name) name,
static Shape* const unwindable[] = {UNWINDABLE(LIST) NULL};
static Shape* const others[] = {OTHERS(LIST) NULL};

__attribute__((weak)) long check_unwinding_at_each_step(long (*body)(void));
__attribute__((weak)) long check_switching_at_each_step(long (*body)(void), int goes_in);

static Shape* current;

static long call_current(void) { return current(0) + 3 * current(1) + 7 * current(2); }

static long each(Shape* const* shapes, const char* mode) {
  long sum = 0;
  for (; *shapes != NULL; shapes++) {
    current = *shapes;
    if (strcmp(mode, "unwind") == 0) {
      sum = check_unwinding_at_each_step(call_current);
    } else if (*mode != '\0') {
      sum += check_switching_at_each_step(call_current, strcmp(mode, "in") == 0);
    } else {
      printf("%ld\n", call_current());
    }
  }
  return sum;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  long sum = each(unwindable, mode);
  if (strcmp(mode, "unwind") != 0) sum += each(others, mode);
  printf("%ld\n", sum);
  return 0;
}
