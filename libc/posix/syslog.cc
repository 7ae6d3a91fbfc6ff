// syslog. Each message is a datagram to /dev/log.

#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

// All are guarded by kSyslogLock.
const char* identity;
int options;
int usual_facility = LOG_USER;
int levels = LOG_UPTO(LOG_DEBUG);
int logger = -1;

void disconnect() {
  if (logger >= 0) close(logger);
  logger = -1;
}

bool connect_to_logger() {
  static constexpr sockaddr_un kAddress = {AF_UNIX, "/dev/log"};
  if (logger >= 0) return true;
  logger = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (connect(logger, reinterpret_cast<const sockaddr*>(&kAddress), sizeof kAddress) != 0)
    disconnect();
  return logger >= 0;
}

bool deliver(const char* message, size_t size) {
  // The logger may have been restarted since the last message.
  for (int tries = 0; tries < 2 && connect_to_logger(); tries++) {
    if (send(logger, message, size, MSG_NOSIGNAL) >= 0) return true;
    disconnect();
  }
  return false;
}

void write_to_console(const char* text) {
  const int console = open(_PATH_CONSOLE, O_WRONLY | O_NOCTTY | O_CLOEXEC);
  if (console < 0) return;
  dprintf(console, "%s\r\n", text);
  close(console);
}

void log_text(int priority, const char* text) {
  const time_t now = time(nullptr);
  tm fields = {};
  char stamp[sizeof "Jan 01 00:00:00"] = "";
  if (localtime_r(&now, &fields)) strftime(stamp, sizeof stamp, "%b %e %T", &fields);
  char process[16] = "";
  if (options & LOG_PID) snprintf(process, sizeof process, "[%d]", getpid());

  char* message = nullptr;
  int header_size = 0;
  const int size = asprintf(&message, "<%d>%s %n%s%s: %s", priority, stamp, &header_size,
                            identity ? identity : program_invocation_short_name, process, text);
  if (size < 0) return;
  if (options & LOG_PERROR)
    dprintf(STDERR_FILENO, message[size - 1] == '\n' ? "%s" : "%s\n", message + header_size);
  if (!deliver(message, size) && (options & LOG_CONS)) write_to_console(message + header_size);
  free(message);
}

}  // namespace

void openlog(const char* name, int new_options, int facility) {
  const Guard guard(kSyslogLock);
  if (name) identity = name;
  options = new_options;
  if (!(facility & ~LOG_FACMASK)) usual_facility = facility;
  if (options & LOG_NDELAY) connect_to_logger();
}

void closelog() {
  const Guard guard(kSyslogLock);
  disconnect();
  identity = nullptr;
}

int setlogmask(int mask) {
  const Guard guard(kSyslogLock);
  const int old = levels;
  if (mask != 0) levels = mask;
  return old;
}

void vsyslog(int priority, const char* format, va_list arguments) {
  const Guard guard(kSyslogLock);
  if (!(levels & LOG_MASK(LOG_PRI(priority)))) return;
  const int saved_errno = errno;
  const int facility = priority & LOG_FACMASK;
  char* text = nullptr;
  if (vasprintf(&text, format, arguments) >= 0) {
    log_text((facility != 0 ? facility : usual_facility) | LOG_PRI(priority), text);
    free(text);
  }
  errno = saved_errno;
}

void syslog(int priority, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsyslog(priority, format, arguments);
  va_end(arguments);
}
