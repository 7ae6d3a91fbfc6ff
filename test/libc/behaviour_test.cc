// What the mini libc does that cannot be compared with glibc: its log, --strace, and its limits.

#include <gmock/gmock.h>

#include "test/libc/fixture.h"

#include <csignal>

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(MiniLibc, LogGoesDownToTheSystemCall) {
  const std::string log =
      log_of(build(R"(free(malloc(1)); puts("hi"); fflush(stdout); write(1, "x", 1);)"),
             "--ftrace --strace");
  EXPECT_THAT(log, testing::StartsWith("FUN main\nFUN   malloc\n"));
  EXPECT_THAT(log, HasSubstr("FUN   puts\nFUN     strlen\n"));
  EXPECT_THAT(log, ContainsRegex("FUN {6,}write\nSYS {8,}write\\(1, \"hi\\\\n\", 3\\) = 3\n"));
  EXPECT_THAT(log, HasSubstr("FUN   write\nSYS     write(1, \"x\", 1) = 1\nFUN exit\n"));
  EXPECT_THAT(log, testing::EndsWith("FUN   _exit\nSYS     exit_group(0) = ?\n"));
  EXPECT_THAT(log, Not(ContainsRegex("__mini_|strace|__errno_location")));
}

TEST_F(MiniLibc, LogIsWholeAfterAnExecThroughSyscall) {
  EXPECT_THAT(log_of(build(R"(
    extern long syscall(long, ...);
    getuid();
    syscall(59, "/bin/true", (char*[]){"true", NULL}, NULL);)"),
                     "--ftrace"),
              HasSubstr("FUN   getuid\n"));
}

TEST_F(MiniLibc, CountsConfiguredProcessorsWhateverItMayRunOn) {
  const std::string program = build(R"(printf("%ld", sysconf(_SC_NPROCESSORS_CONF));)");
  EXPECT_EQ(work_.run({"taskset", "-c", std::to_string(sched_getcpu()), program}).out,
            std::to_string(sysconf(_SC_NPROCESSORS_CONF)));
}

TEST_F(MiniLibc, LogShowsWhatMallocCalls) {
  EXPECT_THAT(log_of(build("malloc(1);"), "--ftrace --strace"),
              ContainsRegex("FUN   malloc\n(FUN {5,}[^\n]*\n)+SYS {6,}mmap\\(NULL, "));
}

TEST_F(MiniLibc, StraceShowsArgumentsAndResults) {
  const std::string program = build(R"(
    char data[64];
    int ends[2];
    open("no\nfile", O_RDONLY);
    int fd = open("file", O_RDWR | O_CREAT | O_TRUNC, 0640);
    write(fd, memset(data, 'x', 64), 64);
    pwrite(fd, "\"\\\t\x1b\xff", 5, 0);
    lseek(fd, 0, SEEK_SET);
    read(fd, data, 6);
    pipe2(ends, O_CLOEXEC);
    writev(ends[1], (struct iovec[]){{"a", 1}, {"bc", 2}}, 2);
    poll(&(struct pollfd){ends[0], POLLIN | POLLOUT}, 1, -1);
    access("file", R_OK | W_OK);
    rmdir("file");
    waitpid(-1, NULL, WNOHANG);
    signal(SIGUSR1, SIG_IGN);
    mmap(NULL, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    execl("/missing", "a", "b c", NULL);
    syscall(999, 1, 2, 3, 4, 5, 6);
    _exit(3);)");
  EXPECT_THAT(log_of(program, "--strace"),
              testing::MatchesRegex(
                  R"(SYS openat\(AT_FDCWD, "no\\nfile", O_RDONLY\) = -1 ENOENT
SYS openat\(AT_FDCWD, "file", O_RDWR\|O_CREAT\|O_TRUNC, 0640\) = [0-9]+
SYS write\([0-9]+, "x{40}"\.\.\., 64\) = 64
SYS pwrite64\([0-9]+, "\\"\\\\\\t\\033\\377", 5, 0\) = 5
SYS lseek\([0-9]+, 0, SEEK_SET\) = 0
SYS read\([0-9]+, "\\"\\\\\\t\\033\\377x", 6\) = 6
SYS pipe2\(\[[0-9]+, [0-9]+\], O_CLOEXEC\) = 0
SYS writev\([0-9]+, \["a", "bc"\], 2\) = 3
SYS poll\(\[\{[0-9]+, POLLIN\|POLLOUT, POLLIN\}\], 1, -1\) = 1
SYS access\("file", R_OK\|W_OK\) = 0
SYS unlinkat\(AT_FDCWD, "file", AT_REMOVEDIR\) = -1 ENOTDIR
SYS wait4\(-1, NULL, WNOHANG, NULL\) = -1 ECHILD
SYS rt_sigaction\(SIGUSR1, \{SIG_IGN\}, 0x[0-9a-f]+\) = 0
SYS mmap\(NULL, 0, PROT_READ\|PROT_WRITE, MAP_PRIVATE\|MAP_ANONYMOUS, -1, 0\) = -1 EINVAL
SYS execve\("/missing", \["a", "b c"\], 0x[0-9a-f]+\) = \?
SYS execve\("/missing", \["a", "b c"\], 0x[0-9a-f]+\) = -1 ENOENT
SYS syscall_999\(0x1, 0x2, 0x3, 0x4, 0x5, 0x6\) = -1 ENOSYS
SYS exit_group\(3\) = \?
)"));
}

TEST_F(MiniLibc, StraceSurvivesBadPointersAndLongArguments) {
  const std::string log = log_of(build(R"(
    static char path[3000];
    char* page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(page + 4096, 4096);
    access(memset(page + 4093, 'e', 3), F_OK);
    write(1, (void*)4096, 5);
    nanosleep((void*)8, NULL);
    writev(1, (void*)16, 2);
    writev(1, &(struct iovec){(void*)24, 1}, 1);
    execv("/missing", (char*[]){"1", (char*)32, "3", "4", "5", "6", "7", "8", "9", NULL});
    unlink(memset(path, 1, sizeof path - 1));)"),
                                 "--strace");
  EXPECT_THAT(log, HasSubstr("access(\"eee\"..., F_OK) = -1 EFAULT\n"));
  EXPECT_THAT(log, HasSubstr("write(1, 0x1000, 5) = 5\n"));
  EXPECT_THAT(log, HasSubstr("nanosleep(0x8, NULL) = -1 EFAULT\n"));
  EXPECT_THAT(log, HasSubstr("writev(1, 0x10, 2) = -1 EFAULT\n"));
  EXPECT_THAT(log, HasSubstr("writev(1, [0x18], 1) = "));
  EXPECT_THAT(log, HasSubstr(R"(["1", 0x20, "3", "4", "5", "6", "7", "8", ...])"));
  EXPECT_THAT(log, HasSubstr("...) = -1 ENAMETOOLONG\n"));
}

TEST_F(MiniLibc, StraceShowsTheCallThatKillsTheProcess) {
  EXPECT_THAT(log_of(build("abort();"), "--strace"),
              ContainsRegex("SYS tgkill\\([0-9]+, [0-9]+, SIGABRT\\) = \\?\n$"));
}

TEST_F(MiniLibc, StraceFollowsThreadsAndChildren) {
  const std::string program = build(R"(
    pthread_t thread;
    pthread_create(&thread, NULL, (void* (*)(void*))getuid, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) _exit(getgid());
    wait(NULL);
    geteuid();)");
  const Outcome outcome = work_.shell(program + R"sh( --ftrace --strace 2>&1 | awk '
    NR == 1 { first = $2 }
    $6 ~ /^get[a-z]+id/ {
      match($0, / +get/)
      print $1, ($2 == first ? "parent" : "child"), ($2 == $3 ? "main" : "thread"), RLENGTH - 4, $6
    }' | sort)sh");
  EXPECT_EQ(outcome.out, R"(FUN child main 2 getgid
FUN parent main 2 geteuid
FUN parent thread 0 getuid
SYS child main 4 getgid()
SYS parent main 4 geteuid()
SYS parent thread 2 getuid()
)");
}

TEST_F(MiniLibc, StraceListsTheSameCallsAsTheKernelSees) {
  const std::string program = work_.build(source_path("test/libc/programs/files.c"),
                                          {"--libc=mini", "-D_GNU_SOURCE", "-O0"});
  // The first two, execve and arch_prctl, come before the tracer starts.
  const Outcome seen =
      Workspace().shell("strace -qq " + program + " 2>&1 >/dev/null | tail -n +3 | sed 's/(.*//'");
  const Outcome logged =
      Workspace().shell(program + " --strace 2>&1 >/dev/null | awk '{ print $6 }' | sed 's/(.*//'");
  EXPECT_GT(seen.out.size(), 5000U);
  EXPECT_EQ(logged.out, seen.out);
}

TEST_F(MiniLibc, ReadsTheClockWithoutASystemCall) {
  EXPECT_EQ(log_of(build(R"(
    struct timespec now;
    return clock_gettime(CLOCK_MONOTONIC, &now) || time(NULL) < 1000000000;)"),
                   "--strace"),
            "SYS exit_group(0) = ?\n");
}

TEST_F(MiniLibc, JumpsAndContextSwitchesLogNoHelpers) {
  EXPECT_THAT(log_of(build(R"(
    sigjmp_buf back;
    ucontext_t here;
    if (!sigsetjmp(back, 1)) siglongjmp(back, 1);
    swapcontext(&here, &here);
    if (vfork() == 0) _exit(0);
    getuid();)"),
                     "--ftrace"),
              testing::AllOf(HasSubstr("FUN   siglongjmp\n"), HasSubstr("FUN   getuid\n"),
                             Not(HasSubstr("__"))));
}

TEST_F(MiniLibc, StraceKnowsEverySystemCallInTheSources) {
  const Outcome unknown = shell(R"(
    linked=$(sed '/kFurtherList/,$d' ../ftrace/format/system_call_table.cc)
    for name in $(grep -rhoE '\bSYS_[a-z0-9_]+' . | sort -u | cut -c5-); do
      grep -q "CALL($name," <<<"$linked" || echo "$name"
    done)",
                                {.directory = source_path("libc")});
  // One comes before the tracer starts, and the other is the end of a signal handler.
  EXPECT_EQ(unknown.out, "arch_prctl\nrt_sigreturn\n");
}

TEST_F(MiniLibc, StartsWithOneSystemCall) {
  const Outcome outcome = work_.run({"strace", "-qq", build("")});
  EXPECT_THAT(outcome.err,
              testing::MatchesRegex("execve[^\n]*\narch_prctl[^\n]*\nexit_group[^\n]*\n"));
}

TEST_F(MiniLibc, MallocReusesAndReturnsMemory) {
  const std::string program = build(R"(
    enum { kTotal = 128 << 20 };
    static void* blocks[kTotal / 200];
    for (size_t size = 200; size < kTotal; size *= 9) {
      const size_t count = kTotal / size;
      for (size_t i = 0; i < count; i++) blocks[i] = memset(malloc(size), 1, size);
      const long full = resident_mib();
      for (size_t i = 0; i < count; i++) free(blocks[i * 1000003 % count]);
      if (full < 100 || full > 180 || resident_mib() > 24) printf("%zu: %ld then %ld\n", size, full, resident_mib());
    }
    for (int i = 0; i < 5000; i++) {
      pthread_t thread;
      pthread_create(&thread, NULL, (void* (*)(void*))strdup, "text");
      pthread_join(thread, &blocks[0]);
      free(blocks[0]);
    }
    return resident_mib() > 24;)");
  const Outcome outcome = work_.run({program});
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.exit_code, 0);
}

TEST_F(MiniLibc, RunsOutOfMemoryGracefully) {
  const std::string program = build(R"(
    static char letters[100001];
    for (int i = 0; i < 100000; i++) letters[i] = 'a' + rand() % 26;
    setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20});
    for (size_t size = 1 << 24; size != 0; size /= 2) while (malloc(size)) continue;
    pthread_t thread;
    printf("%m, %d, %d, ", !fopen("/dev/null", "r"), pthread_create(&thread, NULL, nothing, NULL) == EAGAIN);
    qsort(letters, 100000, 1, (int (*)(const void*, const void*))strcmp);
    int sorted = 1;
    for (int i = 1; i < 100000; i++) sorted &= letters[i - 1] <= letters[i];
    printf("%d", sorted);)");
  EXPECT_EQ(work_.run({program}).out, "Cannot allocate memory, 1, 1, 1");
}

TEST_F(MiniLibc, AbortsOnADoubleFree) {
  for (const std::string size : {"10", "100000"}) {
    const Outcome outcome =
        work_.run({build("void* block = malloc(" + size + "); free(block); free(block);")});
    EXPECT_EQ(outcome.signal, SIGABRT);
    EXPECT_THAT(outcome.err, HasSubstr("double free"));
  }
}

TEST_F(MiniLibc, StackProtectorCatchesAnOverrun) {
  const Outcome outcome =
      work_.run({build("char array[8]; memset(array, 'x', 24);", "-fstack-protector-all")});
  EXPECT_EQ(outcome.signal, SIGABRT);
  EXPECT_THAT(outcome.err, HasSubstr("stack smashing"));
}

TEST_F(MiniLibc, ChangesCredentialsWhileAnotherThreadRuns) {
  const std::string program = build(R"(
    pthread_t thread;
    printf("%d ", setuid(getuid()));
    pthread_create(&thread, NULL, (void* (*)(void*))pause, NULL);
    printf("%d %m", setuid(getuid()));)");
  EXPECT_EQ(work_.run({program}).out, "0 0 Success");
}

TEST_F(MiniLibc, ExitDoesNotWaitForAThreadThatIsReading) {
  const std::string program = build(R"(
    int ends[2];
    pthread_t thread;
    pipe(ends);
    FILE* silent = fdopen(ends[0], "r");
    pthread_create(&thread, NULL, (void* (*)(void*))fgetc, silent);
    while (ftrylockfile(silent) == 0) funlockfile(silent), usleep(100);
    printf("done");)");
  EXPECT_EQ(work_.run({program}).out, "done");
}

TEST_F(MiniLibc, ExitFlushesAStreamThatAnotherThreadKeepsLocked) {
  const std::string program = build(R"(
    pthread_t thread;
    printf("done");
    pthread_create(&thread, NULL, (void* (*)(void*))flockfile, stdout);
    pthread_join(thread, NULL);)");
  EXPECT_EQ(work_.run({program}).out, "done");
}

TEST_F(MiniLibc, ExitLeavesUnreadInputForTheNextProgram) {
  work_.write("input", "abc");
  EXPECT_EQ(work_.shell("{ " + build("getchar();") + "; cat; } <input").out, "bc");
}

// glibc prints 1.e+03 here.
TEST_F(MiniLibc, AlternateGKeepsItsZerosWhenRoundingCarries) {
  EXPECT_EQ(work_.run({build(R"(printf("%#.3g %#.3g %#g", 999.9, 99.99, 100.0);)")}).out,
            "1.00e+03 100. 100.000");
}

TEST_F(MiniLibc, RepeatedHourIsItsFirstOccurrence) {
  const std::string program = build(R"(
    struct tm fields = {.tm_year = 121, .tm_mon = 10, .tm_mday = 7, .tm_hour = 1, .tm_isdst = -1};
    printf("%ld", mktime(&fields));)");
  EXPECT_EQ(work_.run({program}, {.environment = {"TZ=America/New_York"}}).out, "1636261200");
}

TEST_F(MiniLibc, TruncatedZoneFileMeansUtc) {
  const std::string program = build(R"(printf("%s", ctime(&(time_t){0}));)");
  const std::string zone = read_file("/usr/share/zoneinfo/America/New_York");
  for (size_t size = 0; size < zone.size() - 100; size += 97) {
    const Launch launch = {.environment = {"TZ=" + work_.write("zone", zone.substr(0, size))}};
    EXPECT_EQ(work_.run({program}, launch).out, "Thu Jan  1 00:00:00 1970\n") << size;
  }
}

}  // namespace
}  // namespace ftrace::test
