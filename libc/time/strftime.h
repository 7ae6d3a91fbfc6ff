// The engine of strftime and wcsftime.
#pragma once

#include <time.h>

#include "libc/format/sink.h"

namespace libc {

void format_time(Sink& sink, const char* format, const tm& fields);

}  // namespace libc
