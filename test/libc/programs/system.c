/* The system's tables, pseudo-terminals, and names of hosts. Nothing here asks a name server. */
#include <ar.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <getopt.h>
#include <grp.h>
#include <link.h>
#include <mntent.h>
#include <net/if.h>
#include <netdb.h>
#include <pty.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static FILE* file_of(const char* text) {
  FILE* file = fopen("table", "w+");
  fputs(text, file);
  rewind(file);
  return file;
}

static void read_mounts(void) {
  fclose(file_of(
      "# comment\n\n  /dev/a\t/with\\040space\\\\\\134 ext4 rw,uid=5,noatime 1 2\nshort /\\q\n"));
  FILE* table = setmntent("table", "r+");
  SHOW(addmntent(table, &(struct mntent){"a b", "/c\td\\", "type", "ro", 3, 4}));
  for (int reentrant = 0; reentrant < 2; reentrant++) {
    rewind(table);
    struct mntent own;
    char line[100];
    for (struct mntent* each;
         (each = reentrant ? getmntent_r(table, &own, line, sizeof line) : getmntent(table));) {
      printf("%s|%s|%s|%s|%d|%d\n", each->mnt_fsname, each->mnt_dir, each->mnt_type, each->mnt_opts,
             each->mnt_freq, each->mnt_passno);
      TEXT(hasmntopt(each, "uid"));
      TEXT(hasmntopt(each, "atime"));
    }
  }
  SHOW(endmntent(table));
}

static void list_users_and_groups(void) {
  for (int round = 0; round < 2; round++) {
    setpwent();
    setgrent();
    for (struct passwd* user; (user = getpwent());) printf("%s %d\n", user->pw_name, user->pw_uid);
    for (struct group* group; (group = getgrent());) {
      printf("%s %d\n", group->gr_name, group->gr_gid);
      gid_t ids[64];
      int count = COUNT(ids);
      if (group->gr_mem[0]) SHOW(getgrouplist(group->gr_mem[0], 12345, ids, &count));
    }
  }
  endpwent();
  endgrent();
  int count = 0;
  gid_t id = 0;
  SHOW(getgrouplist("no such user", 7, &id, &count));
  SHOW(count);
  TRY(initgroups("no such user", 7));
  FILE* file = file_of("#skipped:x:1:\nstaff:x:50:ann,bo\n");
  TEXT(fgetgrent(file)->gr_mem[1]);
  SHOW(fgetgrent(file));
  fclose(file);
  TEXT(fgetpwent(file = file_of("ann:x:1:2:Ann:/home/ann:/bin/sh"))->pw_shell);
  fclose(file);
}

static void use_terminals(void) {
  int master = posix_openpt(O_RDWR | O_NOCTTY);
  char name[64];
  TRY(grantpt(master) || unlockpt(master));
  SHOW(ptsname_r(master, name, 4));
  int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
  SHOW(strcmp(ttyname(slave), ptsname(master)));
  TRY(grantpt(slave));
  TRY(unlockpt(99));
  TRY_POINTER(ptsname(STDOUT_FILENO));
  struct winsize size = {.ws_row = 11, .ws_col = 22};
  TRY(openpty(&master, &slave, name, NULL, &size));
  SHOW(strcmp(ttyname(slave), name));
  fflush(stdout);
  const pid_t child = forkpty(&master, NULL, NULL, &size);
  if (child == 0) {
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    _exit(size.ws_col + (tcgetsid(STDERR_FILENO) == getpid()));
  }
  int status = 0;
  waitpid(child, &status, 0);
  SHOW(WEXITSTATUS(status));
}

static void resolve(const char* host, const char* service, struct addrinfo hints) {
  struct addrinfo* list = NULL;
  const int error = getaddrinfo(host, service, &hints, &list);
  printf("%s %s %x %d %d %d: %s\n", host ? host : "-", service ? service : "-", hints.ai_flags,
         hints.ai_family, hints.ai_socktype, hints.ai_protocol, error ? gai_strerror(error) : "");
  for (const struct addrinfo* each = list; each; each = each->ai_next) {
    char number[NI_MAXHOST];
    char port[NI_MAXSERV];
    getnameinfo(each->ai_addr, each->ai_addrlen, number, sizeof number, port, sizeof port,
                NI_NUMERICHOST);
    printf("  %s %s %d %d %d %s\n", number, port, each->ai_family, each->ai_socktype,
           each->ai_protocol, each->ai_canonname ? each->ai_canonname : "-");
  }
  if (list) freeaddrinfo(list);
}

static void resolve_numbers(void) {
  static const char* const hosts[] = {"127.0.0.1",        "127.1",      "::1",
                                      "::ffff:127.0.0.1", "fe80::1%lo", "::1%7",
                                      "1.2.3.4.5",        "127.0.0.1 ", NULL};
  static const char* const services[] = {"80", "0", "ssh", "domain", "no-such", NULL};
  static const int families[] = {AF_UNSPEC, AF_INET, AF_INET6, AF_UNIX};
  static const int types[] = {0, SOCK_STREAM, SOCK_DGRAM, SOCK_RAW, 99};
  static const int protocols[] = {0, 0, IPPROTO_TCP, IPPROTO_UDP};
  static const int flags[] = {0, AI_PASSIVE, AI_CANONNAME, AI_V4MAPPED, AI_NUMERICSERV, 1 << 20};
  for (int i = 0; i < 2000; i++) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | PICK(flags)};
    hints.ai_family = PICK(families);
    hints.ai_socktype = PICK(types);
    hints.ai_protocol = PICK(protocols);
    const char* host = PICK(hosts);
    /* glibc orders the two addresses of this host by the machine's routes. */
    if (host || hints.ai_family != AF_UNSPEC) resolve(host, PICK(services), hints);
  }
}

static void look_up_names(void) {
  resolve("LocalHost", "80",
          (struct addrinfo){
              .ai_family = AF_INET, .ai_flags = AI_CANONNAME, .ai_socktype = SOCK_STREAM});
  const struct hostent* host = gethostbyname("localhost");
  printf("%s %d %s\n", host->h_name, host->h_length, inet_ntoa(*(struct in_addr*)host->h_addr));
  TEXT(gethostbyname("10.0.0.1")->h_name);
  SHOW(gethostbyname2("::1", AF_INET6)->h_length);
  const struct sockaddr_in here = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  TEXT(gethostbyaddr(&here.sin_addr, 4, AF_INET)->h_name);
  char name[64];
  SHOW(getnameinfo((const struct sockaddr*)&here, sizeof here, name, sizeof name, NULL, 0,
                   NI_NAMEREQD));
  TEXT(name);
  SHOW(getnameinfo((const struct sockaddr*)&here, sizeof here, name, 4, NULL, 0, NI_NUMERICHOST));
  SHOW(getnameinfo((const struct sockaddr*)&here, 4, name, sizeof name, NULL, 0, NI_NUMERICHOST));
  for (int error = -1; error < 6; error++) TEXT(hstrerror(error));
  h_errno = TRY_AGAIN;
  herror("subject");
  setservent(0);
  for (const struct servent* each; (each = getservent());) {
    printf("%s %s %s ", each->s_name, each->s_proto, each->s_aliases[0] ? each->s_aliases[0] : "-");
    printf("%d %s\n", getservbyname(each->s_name, each->s_proto)->s_port,
           getservbyport(each->s_port, NULL)->s_name);
  }
  endservent();
  setprotoent(0);
  for (const struct protoent* each; (each = getprotoent());)
    printf("%d %s\n", getprotobyname(each->p_name)->p_proto,
           getprotobynumber(each->p_proto)->p_name);
  endprotoent();
  TEXT(if_indextoname(if_nametoindex("lo"), name));
  TRY_POINTER(if_indextoname(99999, name));
  SHOW(if_nametoindex("no such"));
}

static void spell_options_with_w(void) {
  static const struct option options[] = {{"verbose", no_argument, NULL, 'v'},
                                          {"version", no_argument, NULL, 'V'},
                                          {"file", required_argument, NULL, 'f'},
                                          {0}};
  static char* const pieces[] = {"-W",      "-W",  "-aW",  "-Wverb", "-Wfile=x",
                                 "verbose", "ver", "file", "none",   "verbose=1"};
  static const char* const letters[] = {"aW;", ":aW;"};
  char* words[6] = {"program"};
  const int count = between(2, 5);
  for (int i = 1; i < count; i++) words[i] = PICK(pieces);
  const char* chosen = PICK(letters);
  const int kind = below(3);
  optind = 0;
  for (int got = 0; got != -1;) {
    got = kind == 0
              ? getopt(count, words, chosen)
              : (kind == 1 ? getopt_long : getopt_long_only)(count, words, chosen, options, NULL);
    printf("%d %d %s\n", got, optind, optarg ? optarg : "-");
  }
}

/* The program comes first, and 7 ends the search there. */
static int find_segment(struct dl_phdr_info* module, size_t size, void* address) {
  for (int i = 0; size >= sizeof *module && i < module->dlpi_phnum; i++) {
    const ElfW(Phdr)* segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD &&
        (uintptr_t)address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
      SHOW(segment->p_flags & PF_X);
  }
  return 7;
}

static void ask_the_kernel(void) {
  struct statfs volume;
  struct sysinfo info;
  double loads[4];
  uid_t users[3];
  gid_t groups[3];
  char name[80];
  printf("%zu %s", sizeof(struct ar_hdr), ARMAG);
  SHOW(statfs("/proc", &volume) == 0 ? volume.f_type : -1);
  SHOW(sysinfo(&info) == 0 ? info.totalram * info.mem_unit : 0);
  SHOW(get_nprocs() > 0);
  SHOW(dl_iterate_phdr(find_segment, find_segment));
  SHOW(getloadavg(loads, 4));
  TRY(getresuid(users, users + 1, users + 2) || setresuid(users[0], -1, users[2]));
  TRY(getresgid(groups, groups + 1, groups + 2) || setresgid(groups[0], -1, groups[2]));
  TRY(prctl(PR_SET_NAME, "renamed") || prctl(PR_GET_NAME, name));
  TEXT(name);
  TEXT(getdomainname(name, sizeof name) == 0 ? name : NULL);
  TRY(euidaccess("none", R_OK));
  TRY(syncfs(99));
  FILE* file = file_of("0123456789");
  off_t from = 2;
  TRY(copy_file_range(fileno(file), &from, open("copy", O_WRONLY | O_CREAT, 0600), NULL, 5, 0));
  fclose(file);
  char* here = get_current_dir_name();
  char* canonical = canonicalize_file_name(".");
  SHOW(strcmp(here, canonical));
  free(here);
  free(canonical);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  SHOW(posix_spawn_file_actions_addclose(&actions, getdtablesize()));
}

int main(void) {
  read_mounts();
  list_users_and_groups();
  use_terminals();
  resolve_numbers();
  look_up_names();
  for (int i = 0; i < 1000; i++) spell_options_with_w();
  ask_the_kernel();
}
