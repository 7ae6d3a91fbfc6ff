// Fibers of the usual makes: fibers SCENE SWITCH STACKS BYTES COUNT. A switch is by "libc" or by
// "hand". Stacks are from "malloc" or "mmap", or "guarded" by a page, or one is "copied" in and
// out. Or they are "local" or "thread-local" arrays.
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/faults/programs/fiber_kit.h"

static int starts_late;

UNSEEN static void destroy(struct fiber* fiber) {
  if (array == NULL) is_mapped ? (void)munmap(fiber->stack, stack_bytes) : free(fiber->stack);
  free(fiber);
}

STEPS(wait_io, yield())
STEPS(parse, )
STEPS(format, )
STEPS(do_read, wait_io(), parse())
STEPS(do_write, wait_io(), format())
STEPS(reader, do_read(), do_read(), do_read())
STEPS(writer, do_write(), do_write(), do_write())

SEEN void descend(int levels) {
  levels > 1 ? descend(levels - 1) : do_read();
  steps++;
}
STEPS(diver, descend(200))

// Runs `count` fibers in turn, each until it has ended.
UNSEEN static void run_all(void (*even)(void), void (*odd)(void), void (*run)(struct fiber*)) {
  struct fiber** fibers = calloc(count, sizeof(void*));
  for (int i = 0; i < count; i++) fibers[i] = create(i % 2 == 0 ? even : odd, i, make_stack());
  for (int round = 0; !fibers[count - 1]->has_ended; round++) {
    for (int i = 0; i < count; i++) (round % 2 == 0 ? resume : run)(fibers[i]);
    if (starts_late) ftrace_start();
  }
  free(fibers);
}

// Each stack is freed when its fiber has ended or has been given up, and is then used again.
UNSEEN static void churn(void) {
  for (int i = 0; i < count; i++) {
    struct fiber* fiber = create(i % 2 == 0 ? reader : writer, i, make_stack());
    for (int round = 0; round < (i % 4 < 2 ? 4 : 2); round++) resume(fiber);
    destroy(fiber);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
}

// Each fiber gets the last one's memory with a lower top, which leaves that one's calls in place.
UNSEEN static void shift(void) {
  char* stack = make_stack();
  for (int i = 0; i < count; i++) {
    struct fiber* fiber = create(i % 4 < 2 ? reader : writer, i, stack);
    for (int round = 0; round < (i % 2 == 0 ? 4 : 2); round++) resume(fiber);
    free(fiber);
    stack_bytes -= (size_t)(i + 1) * 112;
  }
}

// It yields under a large frame that has no sleds.
UNSEEN static void buffered(void) {
  char room[20000];
  __asm__("" : : "r"(room) : "memory");
  SWITCH(&running->context, running->back);
  parse();
  steps++;
}
STEPS(buffered_reader, wait_io(), buffered())
STEPS(buffered_writer, wait_io(), buffered())

// It yields and calls from further down than a fiber is looked for, through many frames.
UNSEEN static void sink(int levels) {
  char room[levels % 2 == 0 ? 16 : 20000];
  __asm__("" : : "r"(room) : "memory");
  if (levels != 0) {
    sink(levels - 1);
  } else {
    SWITCH(&running->context, running->back);
    parse();
  }
  steps++;
}
STEPS(sinker, sink(60))

// These wait in one function, which has a large frame unless `room_bytes` is small. Its switch has
// no event, so a call that it makes is the first sign of which fiber is running.
static size_t room_bytes = 27000;
static int waits;
SEEN void wait_in_room(void) {
#ifdef FIXED_ROOM
  char room[27000];
#else
  char room[room_bytes];
#endif
  __asm__("" : : "r"(room) : "memory");
  for (int i = 0; i < waits; i++) {
    SWITCH(&running->context, running->back);
    if (i != 0) format();
  }
  parse();
  __asm__("" : : "r"(room) : "memory");
}
STEPS(live, wait_in_room())
STEPS(dead, char room[6000]; __asm__("" : : "r"(room) : "memory"); wait_in_room())

// A fiber is dropped there, and the next one's large frame takes in all that it has left. That one
// makes its call after `count` switches.
UNSEEN static void bury(void) {
  char* stack = make_stack();
  stack_bytes -= 4080;
  waits = 1;
  resume(create(dead, 0, stack));
  stack_bytes += 4080;
  waits = count;
  struct fiber* fiber = create(live, 1, stack);
  while (!fiber->has_ended) resume(fiber);
}

// Tracing begins while all wait there, and each but the lowest then calls it afresh.
STEPS(call_afresh, wait_in_room())
UNSEEN static void wait_twice(void) {
  wait_in_room();
  if (running->number != 0) call_afresh();
}

UNSEEN static void wait_side_by_side(void) {
  char* stacks = make_stack();
  stack_bytes /= 2;
  waits = 1;
  struct fiber* lower = create(wait_twice, 0, stacks);
  struct fiber* upper = create(wait_twice, 1, stacks + stack_bytes);
  resume(lower);
  resume(upper);
  ftrace_start();
  resume(upper);
  resume(lower);
}

// Its large frame hides its caller's return address, and its stack has no known end.
UNSEEN static void call_through_room(void) {
  char room[20000];
  __asm__("" : : "r"(room) : "memory");
  for (int i = 0; i < count; i++) parse();
}
STEPS(hider, call_through_room())

// A scheduler in a fiber unmaps a stack that lies just above its own, and has open calls at its
// very bottom.
static char* neighbours;
STEPS(worker, char room[stack_bytes - 2048]; __asm__("" : : "r"(room) : "memory"); quit())
STEPS(next_job, )
SEEN void scheduler(void) {
  struct fiber* self = running;
  struct fiber* other = running = create(worker, 1, neighbours + stack_bytes);
  other->back = &self->context;
  SWITCH(&self->context, &other->context);
  munmap(other->stack, stack_bytes);
  running = self;
  next_job();
  steps++;
}

// Request 1 is slow before it yields, 2 after that, and the rest only if they have to wait.
STEPS(early_culprit, usleep(30000))
STEPS(late_culprit, usleep(30000))
SEEN void request(int number) {
  number == 1 ? early_culprit() : parse();
  wait_io();
  number == 2 ? late_culprit() : format();
  steps++;
}
STEPS(server, request(running->number))

// One request at a time, but number 3 waits for all the rest.
UNSEEN static void serve(void (*run)(struct fiber*), int abandons) {
  struct fiber* waiting = create(server, 3, make_stack());
  resume(waiting);
  for (int i = 0; i < count; i++) {
    if (i == 3) continue;
    struct fiber* fiber = create(server, i, make_stack());
    resume(fiber);
    run(fiber);
    destroy(fiber);
  }
  if (!abandons) run(waiting);
}

// The child's request is quick to end, and the parent's is slow.
UNSEEN static void serve_across_fork(void) {
  struct fiber* waiting = create(server, 3, make_stack());
  resume(waiting);
  if (fork() == 0) {
    resume(waiting);
    exit(0);
  }
  wait(NULL);
  usleep(30000);
  resume(waiting);
}

// It is slow from the start, and then yields more often than its blocks could be held.
STEPS(poller, early_culprit(); for (int i = 0; i < 2000; i++) do_read())

// Ordinary calls then use the memory that the stacks had.
SEEN void fill(int levels) {
  char room[1000];
  __asm__("" : : "r"(room) : "memory");
  levels > 1 ? fill(levels - 1) : parse();
  steps++;
}

enum { kArrayBytes = 400 << 10 };
static pthread_t main_thread;

SEEN void* lend(void* scene) {
  static __thread char in_thread[kArrayBytes];
  char local[kArrayBytes];
  array = pthread_equal(pthread_self(), main_thread) ? local : in_thread;
  strcmp(scene, "serve") == 0 ? serve(resume, 0) : run_all(reader, writer, resume);
  array = NULL;
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  const char* scene = argv[1];
  main_thread = pthread_self();
  by_hand = strcmp(argv[2], "hand") == 0;
  is_guarded = strcmp(argv[3], "guarded") == 0;
  is_mapped = is_guarded || strcmp(argv[3], "mmap") == 0;
  is_copied = strcmp(argv[3], "copied") == 0;
  stack_bytes = strtoul(argv[4], NULL, 10);
  count = (int)strtol(argv[5], NULL, 10);
  if (strcmp(argv[3], "local") == 0) {
    lend(argv[1]);
    fill(40);
    return 0;
  }
  if (strcmp(argv[3], "thread-local") == 0) {
    pthread_t thread;
    return pthread_create(&thread, NULL, lend, argv[1]) || pthread_join(thread, NULL);
  }
  starts_late = strcmp(scene, "late") == 0;
  if (strcmp(scene, "crowd") == 0 || starts_late) run_all(reader, writer, resume);
  if (strcmp(scene, "shift") == 0) shift();
  if (strcmp(scene, "bury") == 0) bury();
  if (strcmp(scene, "side-by-side") == 0) wait_side_by_side();
  if (strcmp(scene, "hide") == 0) resume(create(hider, 0, make_stack()));
  if (strcmp(scene, "buffer") == 0) run_all(buffered_reader, buffered_writer, resume);
  if (strcmp(scene, "sink") == 0) run_all(sinker, sinker, resume);
  if (strcmp(scene, "migrate") == 0) run_all(reader, writer, resume_in_new_thread);
  if (strcmp(scene, "deep") == 0) run_all(diver, diver, resume);
  if (strcmp(scene, "churn") == 0) churn();
  if (strcmp(scene, "serve") == 0) serve(resume, 0);
  if (strcmp(scene, "serve-migrating") == 0) serve(resume_in_new_thread, 0);
  if (strcmp(scene, "serve-stuck") == 0) serve(resume, 1);
  if (strcmp(scene, "serve-killed") == 0) {
    serve(resume, 1);
    if (ftrace_snapshot("snapshot") == 0) raise(SIGKILL);
  }
  if (strcmp(scene, "serve-forking") == 0) serve_across_fork();
  if (strcmp(scene, "poll") == 0) run_all(poller, poller, resume);
  if (strcmp(scene, "neighbour") == 0) {
    stack_bytes *= 2;
    neighbours = make_stack();
    stack_bytes /= 2;
    resume(create(scheduler, 0, neighbours));
  }
  return 0;
}
