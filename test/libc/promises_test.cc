// What the manual promises beyond glibc's behaviour, and the costs that must not grow.
// A cost is a count, or else the input is so large that a slow algorithm would never finish.

#include <gmock/gmock.h>

#include "test/libc/fixture.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(MiniLibc, AUsersUtf8LocaleBecomesOurs) {
  const std::string program = build(R"(printf("%s", setlocale(LC_ALL, ""));)");
  for (const auto& [name, ours] : {std::pair{"en_GB.UTF-8", "C.UTF-8"},
                                   {"de_DE.utf8@euro", "C.UTF-8"},
                                   {"de_DE", "(null)"},
                                   {"ja_JP.eucJP", "(null)"},
                                   {"x.UTF", "(null)"}}) {
    EXPECT_EQ(work_.run({program}, {.environment = {std::string("LC_ALL=") + name}}).out, ours)
        << name;
  }
}

TEST_F(MiniLibc, PatternsMatchWholeCharacters) {
  EXPECT_EQ(work_
                .run({build(R"(
    setlocale(LC_ALL, "C.UTF-8");
    printf("%d%d%d%d%d%d", fnmatch("?", "é", 0), fnmatch("??", "é", 0), fnmatch("[é]*", "É", 0),
           fnmatch("*[α-ω]", "€β", 0), fnmatch("[!é]", "€", 0), fnmatch("a?\xfe", "a\xff\xfe", 0));)")})
                .out,
            "011000");
}

TEST_F(MiniLibc, DlopenFailsAndSaysWhyOnce) {
  EXPECT_EQ(work_
                .run({build(R"(
    printf("%p ", dlerror());
    printf("%p ", dlopen("libm.so.6", RTLD_NOW));
    printf("%s ", dlerror());
    printf("%p ", dlerror());
    printf("%p", dlsym(RTLD_DEFAULT, "main"));)")})
                .out,
            "(nil) (nil) libm.so.6: a program on the mini libc is static, and cannot load shared "
            "libraries (nil) (nil)");
}

TEST_F(MiniLibc, AnUnknownHostFailsWithoutASocket) {
  const std::string program = build(R"(
    struct addrinfo* list;
    printf("%s, ", gai_strerror(getaddrinfo("none.invalid", "80", NULL, &list)));
    printf("%s", gethostbyname("none.invalid") ? "" : hstrerror(h_errno));)");
  EXPECT_EQ(work_.run({program}).out, "Name or service not known, Unknown host");
  EXPECT_THAT(log_of(program, "--strace"), Not(HasSubstr("socket")));
}

TEST_F(MiniLibc, RefusesAnInnerAnchorBesideABackReference) {
  EXPECT_EQ(work_
                .run({build(R"x(
    regex_t compiled;
    printf("%d", regcomp(&compiled, "a*^(b)\\1", REG_EXTENDED) == REG_BADPAT);)x")})
                .out,
            "1");
}

TEST_F(MiniLibc, SharesANamedSemaphoreWithAProgramOnGlibc) {
  work_.write("post.c", R"(
    #include <semaphore.h>
    int main(int argc, char** argv) { return sem_post(sem_open(argv[1], 0)); })");
  ASSERT_EQ(work_.shell("gcc post.c -o post").exit_code, 0);
  EXPECT_EQ(work_
                .run({build(R"(
    char name[64];
    sprintf(name, "/ftrace-test-%d", getpid());
    sem_t* semaphore = sem_open(name, O_CREAT | O_EXCL, 0600, 0);
    if (fork() == 0) _exit(execl("./post", "post", name, NULL));
    printf("%d", sem_timedwait(semaphore, &(struct timespec){time(NULL) + 30}));
    sem_unlink(name);)")})
                .out,
            "0");
}

// glibc 2.36 does not have these.
TEST_F(MiniLibc, BoundedCopiesReturnTheLengthThatTheyWanted) {
  EXPECT_EQ(work_
                .run({build(R"(
    char text[6] = "";
    wchar_t wide[4];
    printf("%zu ", strlcpy(text, "abc", 0));
    printf("%zu ", strlcpy(text, "abc", sizeof text));
    printf("%zu ", strlcat(text, "defg", sizeof text));
    printf("%zu %s ", strlcat(text, "h", 2), text);
    printf("%zu ", wcslcpy(wide, L"ab", 4));
    printf("%zu %ls", wcslcat(wide, L"cd", 4), wide);)")})
                .out,
            "3 3 7 3 abcde 2 4 abc");
}

// glibc 2.36 may end the thread after the kernel has given it the byte.
TEST_F(MiniLibc, ACancelledReadLosesNothing) {
  EXPECT_EQ(work_
                .run({build(R"(
    static int ends[2], taken;
    void* take(void* unused) { for (char byte;;) taken += read(ends[0], &byte, 1); }
    pipe(ends);
    for (int i = 0; i < 500; i++) {
      pthread_t thread;
      pthread_create(&thread, NULL, take, NULL);
      usleep(i % 50);
      write(ends[1], "x", 1);
      pthread_cancel(thread);
      pthread_join(thread, NULL);
    }
    close(ends[1]);
    for (char byte; read(ends[0], &byte, 1) == 1;) taken++;
    printf("%d", taken);)")})
                .out,
            "500");
}

// The kernel's ids begin again in the child, so its own timer has the id of its parent's.
TEST_F(MiniLibc, AChildCannotTouchItsParentsTimer) {
  EXPECT_EQ(work_
                .run({build(R"(
    static sem_t calls;
    void post(union sigval unused) { sem_post(&calls); }
    struct sigevent event = {.sigev_notify = SIGEV_THREAD};
    event.sigev_notify_function = post;
    struct itimerspec soon = {{0, 0}, {0, 1000}};
    timer_t inherited, own;
    timer_create(CLOCK_MONOTONIC, &event, &inherited);
    if (fork() == 0) {
      timer_create(CLOCK_MONOTONIC, &event, &own);
      printf("%d %d ", timer_settime(inherited, 0, &soon, NULL), timer_gettime(inherited, &soon));
      printf("%d %m ", timer_delete(inherited));
      printf("%d ", timer_delete(own));
      exit(0);
    }
    wait(NULL);
    timer_settime(inherited, 0, &soon, NULL);
    printf("%d", sem_timedwait(&calls, &(struct timespec){time(NULL) + 30}));)")})
                .out,
            "-1 -1 -1 Invalid argument 0 0");
}

TEST_F(MiniLibc, GnusStrerrorRFillsTheBufferToo) {
  EXPECT_EQ(work_
                .run({build(R"(
    char text[8];
    printf("%s, %s", strerror_r(ENOENT, text, sizeof text), text);)")})
                .out,
            "No such file or directory, No such");
}

// gnulib reads a stream's buffer through these, as it does on musl.
TEST_F(MiniLibc, ShowsAStreamsUnreadInput) {
  EXPECT_EQ(work_
                .run({build(R"(
    FILE* file = fmemopen("abcdef", 6, "r");
    size_t size = 0;
    printf("%p ", __freadptr(file, &size));
    getc(file);
    __freadptrinc(file, 2);
    const char* rest = __freadptr(file, &size);
    printf("%.*s %ld %zu", (int)size, rest, ftell(file), __fbufsize(file));)")})
                .out,
            "(nil) def 3 4096");
}

TEST_F(MiniLibc, Arc4randomCoversItsRangeAndDiffersAfterFork) {
  EXPECT_EQ(work_
                .run({build(R"(
    unsigned seen = 0;
    for (int i = 0; i < 2000; i++) seen |= 1 << arc4random_uniform(5);
    char* shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const int is_child = fork() == 0;
    arc4random_buf(shared + 16 * is_child, 16);
    if (is_child) _exit(0);
    wait(NULL);
    printf("%x %u %d", seen, arc4random_uniform(1), memcmp(shared, shared + 16, 16) != 0);)")})
                .out,
            "1f 0 1");
}

TEST_F(MiniLibc, NoFunctionOverwritesAnothersResult) {
  EXPECT_EQ(work_
                .run({build(R"(
    const char* error = strerror(5000);
    const char* signal = strsignal(5000);
    const struct passwd* root = getpwuid(0);
    errno = 6000;
    perror("perror");
    errno = 6000;
    warn("warn");
    errno = 6000;
    fprintf(stderr, "%m");
    psignal(6000, "psignal");
    getpwnam("nobody");
    printf("%s, %s, %s", error, signal, root->pw_name);)")})
                .out,
            "Unknown error 5000, Unknown signal 5000, root");
}

TEST_F(MiniLibc, SignalStackMustBeAsLargeAsTheHeaderSays) {
  const std::string program = build(R"(
    static char room[MINSIGSTKSZ];
    printf("%d %m ", sigaltstack(&(stack_t){room, 0, MINSIGSTKSZ - 1}, NULL));
    printf("%d ", sigaltstack(&(stack_t){room, 0, MINSIGSTKSZ}, NULL));
    printf("%d", sigaltstack(&(stack_t){NULL, SS_DISABLE, 0}, NULL));)");
  EXPECT_EQ(work_.run({program}).out, "-1 Cannot allocate memory 0 0");
  EXPECT_EQ(work_.run({program, "--ftrace"}).out, "-1 Cannot allocate memory 0 0");
}

TEST_F(MiniLibc, AFreedHugeBlockIsNotFaultedInEachRound) {
  const std::string program = build(R"(
    for (size_t size = 3 << 20; size <= 48 << 20; size *= 4) {
      struct rusage before, after;
      for (int round = 0; round < 8; round++) {
        if (round == 4) getrusage(RUSAGE_SELF, &before);
        char* block = round % 2 ? calloc(size, 1) : malloc(size);
        char* other = memset(malloc(size / 4 + (2 << 20)), 1, size / 4);
        if (round % 2 && memchr(block, 1, size)) puts("calloc left old bytes");
        free(memset(block, 1, size));
        free(other);
      }
      getrusage(RUSAGE_SELF, &after);
      if (after.ru_minflt - before.ru_minflt > 100) printf("%zu: %ld faults\n", size, after.ru_minflt - before.ru_minflt);
    }
    printf("%d ", malloc_trim(0));
    printf("%d", resident_mib() < 24);
    fflush(stdout);
    void* block = malloc(3 << 20);
    free(block);
    free(block);)");
  const Outcome outcome = work_.run({program});
  EXPECT_EQ(outcome.out, "1 1");
  EXPECT_THAT(outcome.err, HasSubstr("double free"));
}

TEST_F(MiniLibc, ABlockThatGrowsInEachRoundIsNotFaultedInEachTime) {
  const std::string program = build(R"(
    struct rusage before, after;
    for (int round = 0; round < 12; round++) {
      if (round == 8) getrusage(RUSAGE_SELF, &before);
      char* block = NULL;
      for (size_t old = 0, size = 1 << 20; size <= 16 << 20; old = size, size += size / 2) {
        block = realloc(block, size);
        if (old != 0 && (block[0] != round || block[old - 1] != round)) puts("lost bytes");
        memset(block + old, round, size - old);
      }
      free(block);
    }
    getrusage(RUSAGE_SELF, &after);
    if (after.ru_minflt - before.ru_minflt > 100) printf("%ld faults", after.ru_minflt - before.ru_minflt);)");
  const Outcome outcome = work_.run({program});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out, "");
}

TEST_F(MiniLibc, FtellAsksTheKernelNothingAfterASeek) {
  const std::string program = build(R"(
    FILE* file = fopen("/proc/self/exe", "r");
    fseek(file, 10, SEEK_SET);
    for (long at = 10; at < 20000; at++, getc(file)) if (ftell(file) != at) abort();
    _exit(0);)");
  EXPECT_EQ(work_.shell(program + " --strace 2>&1 | grep -c 'lseek\\|tgkill'").out, "1\n");
}

TEST_F(MiniLibc, FnmatchCallsNothingForABracket) {
  EXPECT_THAT(
      log_of(build(R"(fnmatch("*[0-9a-fA-F_][xyz]", "some/long/name.txt", 0);)"), "--ftrace"),
      HasSubstr("FUN   fnmatch\nFUN exit\n"));
}

// Each takes under a second, and would take from a quarter of an hour up if it were quadratic.
TEST_F(MiniLibc, NothingIsQuadratic) {
  const std::string program = build(R"(
    enum { kSize = 4 << 20 };
    static char text[kSize + 1], needle[kSize / 2 + 1], value[16];
    static wchar_t wide[kSize + 1];
    static char* entries[kSize];
    setrlimit(RLIMIT_CPU, &(struct rlimit){30, 30});

    // The Thue-Morse word and its complement have the same hash under any multiplier.
    for (int i = 0; i < kSize; i++) wide[i] = text[i] = 'a' + __builtin_parity(i % 2048);
    memcpy(needle, text, kSize / 2);
    for (int i = 0; i < 2048; i++) needle[kSize / 2 - 4096 + i] ^= 'a' ^ 'b';
    printf("%d%d%d", !strstr(text, needle), !strcasestr(text, needle), !memmem(text, kSize, needle, kSize / 2));
    wmemset(wide, 'a', kSize - 1)[kSize - 1] = 'b';
    printf("%d", wcsstr(wide, wide + kSize / 2) == wide + kSize / 2);
    for (int i = 0; i < 2000000; i++) if (wcsstr(L"short", wide) || strcasestr("short", text)) abort();

    long sum = 0;
    for (int i = 0; i < kSize; i++) wide[i] = L"+1"[i % 2];
    for (wchar_t* at = wide; *at;) sum += wcstol(at, &at, 10);
    printf("%d", sum == kSize / 2);

    regex_t compiled;
    setlocale(LC_ALL, "C.UTF-8");
    char* end = stpcpy(text, "^[");
    for (wchar_t c = 0x10000; c < 0x80000; c += 2) end += wctomb(end, c);
    stpcpy(end, "]+$");
    regcomp(&compiled, text, REG_EXTENDED);
    printf("%d", !regexec(&compiled, "\U00010002\U0007fffe", 0, NULL, 0) && regexec(&compiled, "\U00010001", 0, NULL, 0));

    for (int i = 0; i < 2000000; i++) setenv("COUNTER", value + !sprintf(value, "%d", i), 1);
    for (int i = 0; i < kSize - 1; i++) entries[i] = "SAME=1";
    environ = entries;
    printf("%d", unsetenv("SAME") == 0 && !*environ);

    // Reading an argument by its number must not take a pass over the format.
    for (int i = 0; i < kSize; i += 4) memcpy(text + i, i + 4 < kSize ? "%2$c" : "%1$c", 4);
    printf("%d", snprintf(NULL, 0, text, 'a', 'b') == kSize / 4);)");
  EXPECT_EQ(work_.run({program}).out, "11111111");
}

// If each character cost a visit to every part of the pattern, these would take minutes.
TEST_F(MiniLibc, ALongRegularExpressionCostsNoMoreForEachCharacter) {
  const std::string program = build(R"x(
    enum { kSize = 16 << 20, kRun = 8000 };
    static char text[kSize + 1], pattern[kRun + 16];
    setrlimit(RLIMIT_CPU, &(struct rlimit){30, 30});
    regex_t compiled;
    regmatch_t found[2];

    memset(text, 'a', kRun);
    sprintf(pattern, "(a)%s", text + 1);
    regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE);
    int matches = 0;
    for (int i = 0; i < 500; i++) matches += !regexec(&compiled, text, i % 3, found, 0);
    printf("%d %ld %ld ", matches, found[0].rm_eo, found[1].rm_eo);

    char* end = pattern;
    for (int i = 0; i < 1000; i++) end += sprintf(end, "|%c%04d", 'a' + i % 26, i);
    regcomp(&compiled, pattern + 1, REG_EXTENDED);
    for (int i = 0; i < kSize; i++) text[i] = 'a' + i % 26;
    strcpy(text + kSize - 5, "b0027");
    printf("%d ", regexec(&compiled, text, 1, found, 0) == 0 && found[0].rm_so == kSize - 5);

    // Here every start fails late.
    regcomp(&compiled, "a.*!", 0);
    printf("%d", regexec(&compiled, text + kSize - (2 << 20), 1, found, 0) == REG_NOMATCH);)x");
  EXPECT_EQ(work_.run({program}).out, "500 8000 1 1 1");
}

// The ordinary tests take the other path on any recent processor.
TEST_F(MiniLibc, StringFunctionsWorkWithoutAvx2) {
  const Arguments flags = {"--libc=mini", "-D_GNU_SOURCE", "-O1", "-fno-builtin"};
  const std::string source = source_path("test/libc/programs/strings.c");
  const Outcome usual = work_.run({work_.build(source, flags)});
  Arguments without = flags;
  without.push_back(work_.write("without.c", R"(
    extern char support __asm__("_ZN4libc4avx27supportE");
    __attribute__((constructor)) static void say_it_is_absent(void) { support = 1; })"));
  ASSERT_EQ(usual.exit_code, 0);
  EXPECT_TRUE(work_.run({work_.build(source, without)}).out == usual.out);
}

}  // namespace
}  // namespace ftrace::test
