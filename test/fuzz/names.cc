// The input is a symbol.

#include <algorithm>

#include "ftrace/format/names/short_name.h"
#include "test/fuzz/fuzzer.h"

void ftrace::test::fuzz(std::string_view input) {
  char name[kMaxNameBytes];
  for (const auto write : {short_name, full_name}) {
    const size_t length = write(input, name);
    require(length <= sizeof name && (length > 0 || input.empty()));
    require(
        std::none_of(name, name + length, [](unsigned char c) { return c < ' ' || c == 0x7f; }));
  }
  without_copy_suffixes(input);
  piece_of(input);
}
