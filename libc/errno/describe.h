// An error's message, for the libc's own use. strerror would overwrite the text that it last gave
// the program.
#pragma once

#include <string.h>

#include "libc/x86_64/syscall.h"

namespace libc {

struct ErrorText {
  LIBC_INLINE explicit ErrorText(int error) { text = strerror_r(error, buffer, sizeof buffer); }
  ErrorText(const ErrorText&) = delete;
  ErrorText& operator=(const ErrorText&) = delete;

  char buffer[32];
  const char* text;
};

}  // namespace libc
