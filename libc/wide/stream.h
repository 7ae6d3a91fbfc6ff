// Wide characters on a stream. They pass through its buffer as bytes, in the encoding of the locale
// that was in force at the first of them. These need the stream's lock.
#pragma once

#include <wchar.h>

#include "libc/stdio/stream.h"

namespace libc {

// Returns false if the stream is already one of bytes.
bool make_wide(FILE& stream);
// These return WEOF at the end and on an error.
wint_t read_wide(FILE& stream);
wint_t unread_wide(FILE& stream, wint_t c);
wint_t write_wide(FILE& stream, wchar_t c);

}  // namespace libc
