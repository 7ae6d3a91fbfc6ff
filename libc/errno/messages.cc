// Reports of errors on stderr.

#include <assert.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "libc/errno/describe.h"
#include "libc/stdio/stream.h"

namespace {

void complain(const char* format, va_list arguments, const char* reason) {
  const libc::StreamGuard guard(stderr);
  fprintf(stderr, "%s: ", program_invocation_short_name);
  if (format) vfprintf(stderr, format, arguments);
  fprintf(stderr, "%s%s\n", format && *reason ? ": " : "", reason);
}

}  // namespace

void perror(const char* subject) {
  const bool named = subject && *subject;
  const libc::StreamGuard guard(stderr);
  // POSIX has this leave the stream's orientation as it is.
  const libc::Orientation orientation = stderr->orientation;
  fprintf(stderr, "%s%s%s\n", named ? subject : "", named ? ": " : "", libc::ErrorText(errno).text);
  stderr->orientation = orientation;
}

void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) {
  fprintf(stderr, "%s: %s:%u: %s: Assertion `%s' failed.\n", program_invocation_short_name, file,
          line, function, condition);
  abort();
}

void vwarn(const char* format, va_list arguments) {
  complain(format, arguments, libc::ErrorText(errno).text);
}
void vwarnx(const char* format, va_list arguments) { complain(format, arguments, ""); }

void warn(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vwarn(format, arguments);
  va_end(arguments);
}

void warnx(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vwarnx(format, arguments);
  va_end(arguments);
}

void verr(int status, const char* format, va_list arguments) {
  vwarn(format, arguments);
  exit(status);
}

void verrx(int status, const char* format, va_list arguments) {
  vwarnx(format, arguments);
  exit(status);
}

void err(int status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  verr(status, format, arguments);
}

void errx(int status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  verrx(status, format, arguments);
}
