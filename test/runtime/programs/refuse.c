// Runs a program with one system call refused.   usage: refuse NUMBER ARGUMENT VALUE ERRNO
// PROGRAM... The call gives ERRNO, which may be 0, and does nothing, if its argument with that
// index has that value. An ARGUMENT of -1 refuses every call.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 6) return 125;
  const int argument = atoi(argv[2]);
  const unsigned place = argument < 0 ? offsetof(struct seccomp_data, nr)
                                      : offsetof(struct seccomp_data, args) + 8UL * argument;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(argv[1]), 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, place),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(argv[argument < 0 ? 1 : 3]), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | atoi(argv[4])),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
    execv(argv[5], argv + 5);
  }
  return 126;
}
