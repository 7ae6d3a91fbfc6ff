/* Files, directories, mappings, pipes and sockets. */
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <termios.h>
#include <unistd.h>
#include <utime.h>

#include "support.h"

static void check_descriptors(void) {
  char data[16] = "";
  struct stat status;
  umask(027);
  const int fd = open("file", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  const struct iovec parts[] = {{"abc", 3}, {"defg", 4}};
  TRY(writev(fd, parts, 2));
  TRY(pwrite(fd, "X", 1, 1));
  TRY(pread(fd, data, sizeof data, 0));
  TEXT(data);
  TRY(lseek(fd, -2, SEEK_END));
  TRY(ftruncate(fd, 8192));
  TRY(fstat(fd, &status));
  printf("%o %ld %ld\n", status.st_mode, status.st_size, (long)status.st_nlink);
  TRY(fcntl(fd, F_GETFD));
  TRY(fcntl(dup2(fd, 40), F_GETFD));
  TRY(flock(fd, LOCK_EX | LOCK_NB));
  TRY(lockf(fd, F_TLOCK, 0));
  TRY(fsync(fd));
  SHOW(isatty(fd));
  struct termios settings;
  TRY(tcgetattr(fd, &settings));

  char* mapping = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  mapping = mremap(mapping, 4096, 8192, MREMAP_MAYMOVE);
  mapping[8191] = 'Z';
  TRY(msync(mapping, 8192, MS_SYNC));
  TRY(munmap(mapping, 8192));
  TRY(pread(fd, data, 2, 8191));
  TEXT(data);
  TRY(mmap(NULL, 0, PROT_READ, MAP_PRIVATE, fd, 0));
  closefrom(fd);
  TRY(close(40));
}

static void show_real_path(const char* path) {
  char here[PATH_MAX];
  char* real = realpath(path, NULL);
  const char* shown = real ? real : strerror(errno);
  if (real && getcwd(here, sizeof here) && strstr(real, here)) shown += strlen(here);
  printf("%s is %s\n", path, shown);
  free(real);
  char reached[PATH_MAX] = "";
  if (!realpath(path, reached) && errno == ENOENT) TEXT(strrchr(reached, '/'));
}

static void check_names(void) {
  static const char* const paths[] = {"file",
                                      "./folder/../file",
                                      "folder/up/folder//",
                                      "link",
                                      "loop",
                                      "file/",
                                      "file/..",
                                      "none/..",
                                      "",
                                      "/",
                                      "/..",
                                      "root/dev/."};
  struct stat status;
  char target[16] = "";
  TRY(mkdir("folder", 0777));
  TRY(mkdir("folder", 0777));
  TRY(symlink("..", "folder/up") | symlink("folder/up/file", "link") | symlink("loop", "loop") |
      symlink("/", "root"));
  TRY(readlink("link", target, sizeof target));
  SHOW(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
  for (size_t i = 0; i < COUNT(paths); i++) show_real_path(paths[i]);
  TRY(link("file", "hard"));
  TRY(rename("hard", "folder/moved"));
  TRY(chmod("file", 0600));
  TRY(fchmodat(AT_FDCWD, "link", 0600, AT_SYMLINK_NOFOLLOW));
  TRY(access("file", X_OK));
  const struct utimbuf times = {1000, 2000};
  TRY(utime("link", &times));
  TRY(stat("folder/moved", &status));
  printf("%o %ld %ld\n", status.st_mode, (long)status.st_nlink, status.st_mtime);
  TRY(remove("folder"));
  TRY(mkfifo("fifo", 0600));
  TRY(mkfifoat(AT_FDCWD, "fifo", 0600));
  TRY_POINTER(getcwd(target, 1));

  char file_pattern[] = "tempXXXXXX";
  char folder_pattern[] = "tempXXXXXX";
  SHOW(mkstemp(file_pattern) >= 0 && remove(file_pattern) == 0);
  TRY(mkstemp(file_pattern));
  TEXT(mktemp(file_pattern));
  TRY(access(mktemp(strcpy(file_pattern, "tempXXXXXX")), F_OK));
  SHOW(mkdtemp(folder_pattern) && remove(folder_pattern) == 0);
  TRY(access(tmpnam(NULL), F_OK));
}

static void check_directories(void) {
  TRY(chdir("folder"));
  for (int i = 0; i < 700; i++) {
    char name[64];
    sprintf(name, "%040d", i);
    close(creat(name, 0600));
  }
  DIR* directory = opendir(".");
  int count = 0;
  long middle = 0;
  while (readdir(directory)) {
    if (++count == 300) middle = telldir(directory);
  }
  SHOW(count);
  seekdir(directory, middle);
  while (readdir(directory)) count--;
  SHOW(count);
  TRY(closedir(directory));
  TRY_POINTER(opendir("moved"));
  struct dirent** entries = NULL;
  count = scandir(".", &entries, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    if (i % 100 == 0) TEXT(entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
}

static void check_waiting(void) {
  int ends[2];
  TRY(pipe2(ends, O_NONBLOCK));
  char byte = 0;
  TRY(read(ends[0], &byte, 1));
  struct pollfd watched = {ends[0], POLLIN, 0};
  TRY(poll(&watched, 1, 0));
  TRY(write(ends[1], "x", 1));
  TRY(poll(&watched, 1, -1));
  fd_set set;
  FD_ZERO(&set);
  FD_SET(ends[0], &set);
  FD_SET(ends[1], &set);
  TRY(select(ends[1] + 1, &set, NULL, NULL, NULL));
  SHOW(FD_ISSET(ends[0], &set) * 10 + FD_ISSET(ends[1], &set));
  const int epoll = epoll_create1(0);
  struct epoll_event event = {EPOLLIN, {.u64 = 1234567890123}};
  TRY(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event));
  event.data.u64 = 0;
  TRY(epoll_wait(epoll, &event, 1, -1));
  SHOW(event.data.u64);
}

/* The program talks only to itself. */
static void check_sockets(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  TRY(setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on));
  TRY(bind(server, (struct sockaddr*)&address, size));
  TRY(listen(server, 1));
  TRY(getsockname(server, (struct sockaddr*)&address, &size));
  TRY(connect(client, (struct sockaddr*)&address, size));
  const int accepted = accept(server, (struct sockaddr*)&address, &size);
  TEXT(inet_ntoa(address.sin_addr));
  char data[8] = "";
  TRY(send(client, "ping", 4, MSG_NOSIGNAL));
  TRY(shutdown(client, SHUT_WR));
  TRY(recv(accepted, data, sizeof data, MSG_WAITALL));
  TEXT(data);

  int pair[2];
  TRY(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
  struct iovec part = {data, 1};
  struct msghdr message = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(header), &server, sizeof server);
  TRY(sendmsg(pair[0], &message, 0));
  TRY(recvmsg(pair[1], &message, 0));
  SHOW(header->cmsg_len * 10 + (CMSG_NXTHDR(&message, header) == NULL));
}

static void check_system(void) {
  struct utsname names;
  struct rlimit limit;
  TRY(uname(&names));
  TEXT(names.machine);
  TRY(getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = 100;
  TRY(setrlimit(RLIMIT_NOFILE, &limit));
  TRY(sysconf(_SC_OPEN_MAX));
  TRY(sysconf(_SC_PAGESIZE));
  TRY(sysconf(_SC_PHYS_PAGES));
  TRY(sysconf(_SC_ARG_MAX));
  TRY(sysconf(-5));

  struct statvfs disk;
  TRY(statvfs("none", &disk));
  TRY(statvfs(".", &disk) | fstatvfs(open(".", O_RDONLY), &disk));
  printf("%lu %lu %lu %lx %lx %lu\n", disk.f_bsize, disk.f_frsize, disk.f_blocks, disk.f_fsid,
         disk.f_flag, disk.f_namemax);
  struct stat device;
  TRY(stat(_PATH_DEVNULL, &device));
  const dev_t wide = makedev(0x12345678, 0x9abcdef0);
  printf("%u:%u %lx %x:%x\n", major(device.st_rdev), minor(device.st_rdev), wide, major(wide),
         minor(wide));

  char* end = sbrk(8192);
  end[8191] = 1;
  SHOW((char*)sbrk(-8192) - end);
  TRY(sbrk(LONG_MAX / 2));
  TRY(mlockall(0));
  TRY(munlockall());
  TRY(chroot("none"));
}

int main(void) {
  check_descriptors();
  check_names();
  check_directories();
  check_waiting();
  check_sockets();
  check_system();
}
