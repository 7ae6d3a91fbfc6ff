// GNU's error and error_at_line.

#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/lock.h"
#include "libc/errno/describe.h"

unsigned error_message_count;
int error_one_per_line;
void (*error_print_progname)();

namespace {

struct Place {
  const char* file;
  unsigned line;

  bool operator==(const Place& other) const {
    return line == other.line &&
           (file == other.file || (file && other.file && strcmp(file, other.file) == 0));
  }
};

void complain(int status, int number, const Place* place, const char* format, va_list arguments) {
  const libc::NoCancellation shield;
  fflush(stdout);
  flockfile(stderr);
  if (error_print_progname) {
    error_print_progname();
  } else {
    fprintf(stderr, place ? "%s:" : "%s: ", program_invocation_name);
  }
  if (place) fprintf(stderr, place->file ? "%s:%u: " : " ", place->file, place->line);
  vfprintf(stderr, format, arguments);
  fprintf(stderr, number != 0 ? ": %s\n" : "\n", libc::ErrorText(number).text);
  error_message_count++;
  fflush(stderr);
  funlockfile(stderr);
  if (status != 0) exit(status);
}

}  // namespace

void error(int status, int number, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(status, number, nullptr, format, arguments);
  va_end(arguments);
}

void error_at_line(int status, int number, const char* file, unsigned line, const char* format,
                   ...) {
  static Place latest;
  const Place place = {file, line};
  if (error_one_per_line) {
    if (place == latest) return;
    latest = place;
  }
  va_list arguments;
  va_start(arguments, format);
  complain(status, number, &place, format, arguments);
  va_end(arguments);
}
