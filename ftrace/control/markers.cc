#include "ftrace/control/markers.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/session/dispatch.h"

namespace ftrace {
namespace {

constexpr size_t kMarkerArguments = 4;
constexpr size_t kLongestMarkerString = 255;

// A buffer that is no string must not take us past the end of its memory.
bool has_character(const char* text, size_t index) {
  const uintptr_t address = address_of(text + index);
  return (address % arch::kPageBytes != 0 || sys::is_readable(address)) && text[index] != '\0';
}

char* store_marker_string(char* to, const char* text) {
  if (text == nullptr) text = "(null)";
  size_t size = 0;
  while (size < kLongestMarkerString && has_character(text, size)) size++;
  const bool is_cut = size == kLongestMarkerString && has_character(text, size);
  to = store_text(store(to, static_cast<uint16_t>(size)), {text, size});
  if (is_cut) store_text(to - 3, "...");
  return to;
}

}  // namespace

void mark(const char* name, unsigned kinds, const uint64_t* values, uintptr_t stack_pointer) {
  char payload[(1 + kMarkerArguments) * (1 + sizeof(uint16_t) + kLongestMarkerString)];
  char* end = store_marker_string(payload, name);
  for (size_t i = 0; i < kMarkerArguments && (kinds & 3) != 0; i++, kinds >>= 2) {
    const auto kind = static_cast<recording::MarkerArgument>(kinds & 3);
    end = store(end, kind);
    end = kind == recording::MarkerArgument::kString
              ? store_marker_string(end, reinterpret_cast<const char*>(values[i]))
              : store(end, values[i]);
  }
  handle_event({.kind = EventKind::kMarker, .at = {stack_pointer}, .payload = {payload, end}});
}

}  // namespace ftrace
