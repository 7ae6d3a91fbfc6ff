// The engine of the scanf and wscanf families.
#pragma once

#include <stdarg.h>

#include "libc/format/source.h"

namespace libc {

// C23 lets %i read "0b".
enum class Standard : bool { kC17, kC23 };

// Returns the number of values stored, or EOF if the input ended before the first.
// `Source` is ByteSource or WideSource.
template <class Source>
int scan(Source source, const typename Source::Char* format, va_list arguments,
         Standard standard = Standard::kC17);

}  // namespace libc
