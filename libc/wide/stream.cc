#include "libc/wide/stream.h"

#include "libc/base/syscall.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

using namespace libc;

namespace {

LIBC_INLINE bool in_utf8(const FILE& stream) {
  return stream.orientation == Orientation::kWideUtf8;
}

wint_t refuse_character(FILE& stream) {
  stream.has_error = true;
  errno = EILSEQ;
  return WEOF;
}

}  // namespace

bool libc::make_wide(FILE& stream) {
  if (stream.orientation == Orientation::kNone)
    stream.orientation = is_utf8() ? Orientation::kWideUtf8 : Orientation::kWideAscii;
  return stream.orientation != Orientation::kBytes;
}

wint_t libc::read_wide(FILE& stream) {
  if (!make_wide(stream)) return WEOF;
  mbstate_t state = {};
  while (has_input(stream)) {
    wchar_t c = 0;
    const size_t length =
        decode(in_utf8(stream), c, stream.read_at, stream.read_end - stream.read_at, state);
    if (length == kInvalid) return refuse_character(stream);
    if (length != kIncomplete) {
      stream.read_at += length;
      return c;
    }
    stream.read_at = stream.read_end;
  }
  return stream.at_end && state.__count != 0 ? refuse_character(stream) : WEOF;
}

wint_t libc::unread_wide(FILE& stream, wint_t c) {
  if (!make_wide(stream) || c == WEOF) return WEOF;
  char bytes[kLongestCharacter];
  size_t length = encode(in_utf8(stream), bytes, c);
  if (length == kInvalid) return fail(EILSEQ);
  while (length != 0) {
    if (ungetc(static_cast<unsigned char>(bytes[--length]), &stream) == EOF) return WEOF;
  }
  return c;
}

wint_t libc::write_wide(FILE& stream, wchar_t c) {
  if (!make_wide(stream)) return WEOF;
  char bytes[kLongestCharacter];
  size_t length = encode(in_utf8(stream), bytes, c);
  // As under glibc, a character that the encoding lacks does not stop the output.
  if (length == kInvalid) length = write_utf8(bytes, '?');
  return write_stream(stream, bytes, length) == length ? c : WEOF;
}

int fwide(FILE* stream, int mode) {
  const StreamGuard guard(stream);
  if (mode > 0) make_wide(*stream);
  if (mode < 0 && stream->orientation == Orientation::kNone)
    stream->orientation = Orientation::kBytes;
  return stream->orientation == Orientation::kBytes ? -1
                                                    : stream->orientation != Orientation::kNone;
}

wint_t fgetwc(FILE* stream) {
  const StreamGuard guard(stream);
  return read_wide(*stream);
}

wint_t getwc(FILE* stream) { return fgetwc(stream); }
wint_t getwchar() { return fgetwc(stdin); }

wint_t ungetwc(wint_t c, FILE* stream) {
  const StreamGuard guard(stream);
  return unread_wide(*stream, c);
}

wchar_t* fgetws(wchar_t* line, int size, FILE* stream) {
  if (size <= 0) return nullptr;
  const StreamGuard guard(stream);
  int length = 0;
  while (length < size - 1 && (length == 0 || line[length - 1] != '\n')) {
    const wint_t c = read_wide(*stream);
    if (c == WEOF && (length == 0 || (!stream->at_end && errno != EAGAIN))) return nullptr;
    if (c == WEOF) break;
    line[length++] = c;
  }
  line[length] = 0;
  return line;
}

wint_t fputwc(wchar_t c, FILE* stream) {
  const StreamGuard guard(stream);
  return write_wide(*stream, c);
}

wint_t putwc(wchar_t c, FILE* stream) { return fputwc(c, stream); }
wint_t putwchar(wchar_t c) { return fputwc(c, stdout); }

int fputws(const wchar_t* text, FILE* stream) {
  const StreamGuard guard(stream);
  if (!make_wide(*stream)) return EOF;
  for (; *text; text++) {
    if (write_wide(*stream, *text) == WEOF) return EOF;
  }
  return 1;
}
