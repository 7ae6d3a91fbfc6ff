/* Users and groups. */
#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static void show_user(const struct passwd* user) {
  if (!user) return;
  printf("%s:%s:%u:%u:%s:%s:%s\n", user->pw_name, user->pw_passwd, user->pw_uid, user->pw_gid,
         user->pw_gecos, user->pw_dir, user->pw_shell);
}

static void show_group(const struct group* group) {
  if (!group) return;
  printf("%s:%s:%u:", group->gr_name, group->gr_passwd, group->gr_gid);
  for (char** member = group->gr_mem; *member; member++) printf(" %s", *member);
  putchar('\n');
}

static pthread_barrier_t changed;

static void* get_group(void* group) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  pthread_barrier_wait(&changed);
  *(gid_t*)group = getegid();
  return NULL;
}

static void* fork_once(void* unused) {
  if (fork() == 0) _exit(setegid(getgid()));
  wait(NULL);
  return unused;
}

/* Only root gets another group. Threads start, fork and end meanwhile. */
static void change_group_among_threads(void) {
  pthread_barrier_init(&changed, NULL, 2);
  for (gid_t wanted = 100; wanted < 140; wanted++) {
    pthread_t waiter = 0;
    pthread_t forker = 0;
    gid_t group = 0;
    pthread_create(&waiter, NULL, get_group, &group);
    pthread_create(&forker, NULL, fork_once, NULL);
    TRY(setegid(getgid()));
    TRY(setegid(wanted));
    pthread_barrier_wait(&changed);
    pthread_join(waiter, NULL);
    pthread_join(forker, NULL);
    SHOW(group);
  }
}

int main(void) {
  for (unsigned id = 0; id < 1100; id++) {
    show_user(getpwuid(id));
    show_group(getgrgid(id));
  }
  show_user(getpwnam("root"));
  show_group(getgrnam("root"));
  SHOW(getpwnam("roo") || getpwnam("root:") || getgrnam("") || getgrnam("rootless"));

  char buffer[1024];
  struct passwd user;
  struct passwd* found_user = NULL;
  struct group group;
  struct group* found_group = NULL;
  SHOW(getpwuid_r(0, &user, buffer, 8, &found_user));
  SHOW(getgrgid_r(0, &group, buffer, 12, &found_group));
  SHOW(found_user || found_group);
  SHOW(getpwnam_r("daemon", &user, buffer + 1, sizeof buffer - 1, &found_user));
  show_user(found_user);
  SHOW(getgrnam_r("daemon", &group, buffer + 1, sizeof buffer - 1, &found_group));
  show_group(found_group);
  TEXT(getlogin());
  SHOW(getlogin_r(buffer, 1) != 0);

  const gid_t only = 12345;
  TRY(setgroups(1, &only));
  TRY(getgroups(0, NULL));
  TRY(setregid(-1, only));
  TRY(setreuid(-1, only));
  printf("%u %u\n", geteuid(), getegid());
  change_group_among_threads();
}
