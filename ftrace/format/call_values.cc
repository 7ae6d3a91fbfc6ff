#include "ftrace/format/call_values.h"

#include "ftrace/base/bytes.h"
#include "ftrace/format/float_text.h"

namespace ftrace {
namespace {

using Wide = unsigned __int128;

// A string stops this far from the end of the room, which leaves some for its last escape, its end
// and a few braces.
constexpr ptrdiff_t kStringSlack = 16;

// The kind is 0 after the last piece, and for one that is cut short.
[[gnu::noinline]] PieceKind take_piece(std::string_view& description, std::string_view& bytes) {
  if (description.size() < sizeof(PieceHead)) return {};
  const auto piece = load<PieceHead>(description.data());
  if (piece.bytes > description.size() - sizeof piece) return {};
  bytes = {description.data() + sizeof piece, piece.bytes};
  description.remove_prefix(sizeof piece + piece.bytes);
  return piece.kind;
}

// Returns the datum's tag.
uint8_t take_datum(std::string_view& data, std::string_view& bytes) {
  const uint8_t tag = data.empty() ? 0 : data[0];
  const size_t start = tag > kWidestNumber ? 2 : 1;
  const size_t size = tag > kWidestNumber && data.size() > 1 ? static_cast<uint8_t>(data[1]) : tag;
  if (start + size > data.size() || (tag > kWidestNumber && (tag | 1) != kCutString)) {
    data = {};
    return kUnknownDatum;
  }
  bytes = {data.data() + start, size};
  data.remove_prefix(start + size);
  return tag;
}

// What does not fit is dropped, and the writer is then full.
struct Writer {
  bool is_full() const { return at == end; }

  [[gnu::noinline]] void put(char c) {
    if (!is_full()) *at++ = c;
  }
  [[gnu::noinline]] void put(const char* text) {
    while (*text != '\0') put(*text++);
  }
  void number(Wide value, unsigned base);
  void text(std::string_view text, char quote, bool is_cut);
  void datum(PieceKind kind, std::string_view entries, uint8_t tag, std::string_view bytes);

  char* at;
  char* end;
};

// The runtime has no library to divide 128 bits for it.
void Writer::number(Wide value, unsigned base) {
  char digits[40];
  char* first = std::end(digits);
  *--first = '\0';
  do {
    uint64_t rest = static_cast<uint64_t>(value);
    if (value >> 64 == 0) {
      value = rest / base;
    } else {
      const auto top = static_cast<uint64_t>(value >> 64);
      const uint64_t middle = (top % base) << 32 | rest >> 32;
      rest = (middle % base) << 32 | static_cast<uint32_t>(rest);
      value = Wide{top / base} << 64 | (middle / base) << 32 | rest / base;
    }
    *--first = "0123456789abcdef"[rest % base];
  } while (value != 0);
  put(first);
}

// If `quote` is 0, only unprintable bytes are escaped.
void Writer::text(std::string_view text, char quote, bool is_cut) {
  if (quote != 0) put(quote);
  while (!text.empty() && (quote != '"' || end - at > kStringSlack)) {
    const auto c = static_cast<uint8_t>(text[0]);
    const size_t length = printable_length(text);
    if (length == 0 || (quote != 0 && (text[0] == quote || c == '\\'))) put('\\');
    if (length != 0) {
      for (size_t i = 0; i < length; i++) put(text[i]);
    } else if (c >= '\t' && c <= '\r') {
      put("tnvfr"[c - '\t']);
    } else {
      for (int shift = 6; shift >= 0; shift -= 3) put(static_cast<char>('0' + (c >> shift & 7)));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  if (quote != 0) put(quote);
  if (is_cut || !text.empty()) put("...");
}

void Writer::datum(PieceKind kind, std::string_view entries, uint8_t tag, std::string_view bytes) {
  using enum PieceKind;
  if (tag == kUnknownDatum || kind > kPlace) return put('?');
  if (tag > kWidestNumber) return text(bytes, kind == kPlace ? 0 : '"', tag == kCutString);
  const bool is_negative = kind == kSigned && static_cast<int8_t>(bytes.back()) < 0;
  Wide value = is_negative ? ~Wide{0} : 0;
  store_text(reinterpret_cast<char*>(&value), bytes);
  const auto low = static_cast<uint64_t>(value);
  while (entries.size() > sizeof low) {
    const bool is_named = load<uint64_t>(entries.data()) == low && tag <= sizeof low;
    entries.remove_prefix(sizeof low);
    const std::string_view name = take_field(entries, '\0');
    if (is_named) return text(name, 0, false);
  }
  if (kind == kFloat) {
    if (tag != 4 && tag != 8 && tag != 10) return put('?');
    char digits[kFloatRoom];
    *format_float(digits, low, static_cast<uint64_t>(value >> 64), tag) = '\0';
    return put(digits);
  }
  if (kind == kCharacter && value <= UINT8_MAX) return text(head(bytes, 1), '\'', false);
  if (kind == kBool && value <= 1) return put(low != 0 ? "true" : "false");
  const bool is_pointer = kind == kPointer || kind >= kString;
  if (is_pointer && value == 0) return put("NULL");
  const bool is_hex = is_pointer || kind == kHex;
  put(is_hex ? "0x" : is_negative ? "-" : "");
  number(is_negative ? -value : value, is_hex ? 16 : 10);
}

// Each value is written whole or not at all, except that a string may be cut short.
[[gnu::noinline]] std::string_view line_text(std::string_view name, ValueFormatter values,
                                             bool is_result, char* const out) {
  constexpr size_t kLongestName = kMaxNameBytes - 100;
  constexpr size_t kEndRoom = 8;
  std::string_view next = values.next_name();
  if (next.empty()) return name;
  Writer writer = {out, out + kMaxNameBytes - kEndRoom};
  writer.at += escape_text(name, {out, kLongestName});
  for (const char* before = is_result ? " = " : "("; !next.empty(); before = ", ") {
    writer.end += kEndRoom;
    writer.put(before);
    char* const start = writer.at;
    writer.end = std::max(start, writer.end - kEndRoom);
    if (*before != ' ') {
      writer.text(next, 0, false);
      writer.put('=');
    }
    const std::string_view value = values.value({writer.at, writer.end});
    if (value.data() != writer.at) {
      writer.at = store_text(start, value);
      break;
    }
    writer.at += value.size();
    next = values.next_name();
  }
  if (!is_result) *writer.at++ = ')';
  return {out, writer.at};
}

}  // namespace

std::string_view results_description(std::string_view description) {
  for (std::string_view bytes;;) {
    const PieceKind kind = take_piece(description, bytes);
    if (kind == PieceKind::kResults) return description;
    if (kind == PieceKind{}) return {};
  }
}

std::string_view ValueFormatter::next_name() {
  std::string_view name;
  if (take_piece(description_, name) == PieceKind::kName) return name;
  return description_ = {};
}

std::string_view ValueFormatter::value(std::span<char> room) {
  Writer writer = {room.data(), room.data() + room.size()};
  for (std::string_view rest = description_, bytes, datum;; description_ = rest) {
    const PieceKind kind = take_piece(rest, bytes);
    if (kind < PieceKind::kLiteral) break;
    if (kind == PieceKind::kLiteral) {
      writer.text(bytes, 0, false);
    } else {
      const uint8_t tag = take_datum(data_, datum);
      writer.datum(kind, bytes, tag, datum);
    }
  }
  return writer.is_full() ? "..." : std::string_view(room.data(), writer.at);
}

std::string_view arguments_text(std::string_view name, std::string_view description,
                                std::string_view data, std::span<char, kMaxNameBytes> out) {
  return line_text(name, {description, data}, false, out.data());
}

std::string_view results_text(std::string_view name, std::string_view description,
                              std::string_view data, std::span<char, kMaxNameBytes> out) {
  return line_text(name, {results_description(description), data}, true, out.data());
}

}  // namespace ftrace
