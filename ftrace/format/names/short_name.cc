#include "ftrace/format/names/short_name.h"

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/format/names/cursor.h"
#include "ftrace/format/names/demangle.h"
#include "ftrace/format/names/glob.h"
#include "ftrace/format/names/name_buffer.h"
#include "ftrace/format/names/rust.h"

namespace ftrace {
namespace {

// The words that compilers add to a symbol, each after a dot. Numbers go with any of them.
constexpr char kColdWords[] = "cold,__part";
constexpr char kCopyWords[] =
    "constprop,isra,lto_priv,llvm,localalias,clone,specialized,__uniq,simdclone,cfi,"
    "default,arch_*,avx*,sse?,sse4*,ssse3,fma,bmi,bmi2,popcnt";
// These mark code that runs at another time than the function that it is named for.
constexpr char kRoleWords[] = "actor,resume,destroy,cleanup,resolver,_omp_fn";

struct Parts {
  std::string_view stem;
  std::string_view role = {};  // with its dot
  Piece piece = Piece::kWhole;
};

bool is_among(std::string_view word, std::string_view globs) {
  while (!globs.empty()) {
    if (glob_matches(take_glob(globs), word)) return true;
  }
  return false;
}

bool is_number(std::string_view word) {
  return !word.empty() && std::all_of(word.begin(), word.end(), mangling::is_digit);
}

// True if the symbol has nothing to escape and no suffix, as most have not. It looks at eight bytes
// at a time, since it is the only step that reads a C++ symbol to its end.
bool is_plain(std::string_view symbol) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (symbol.size() < sizeof(uint64_t)) return false;
  uint64_t found = 0;
  for (size_t i = 0; i < symbol.size(); i += sizeof(uint64_t)) {
    uint64_t bytes;
    __builtin_memcpy(&bytes, symbol.data() + std::min(i, symbol.size() - sizeof bytes),
                     sizeof bytes);
    // Each term sets the top bit of some byte if one is below '0', above '~', or '@'.
    found |= (bytes - kOnes * '0') | bytes | (bytes + kOnes) | ((bytes ^ kOnes * '@') - kOnes);
  }
  return (found & kOnes * 0x80) == 0;
}

// Only known words are taken off, since an assembler name may hold dots of its own.
Parts split(std::string_view symbol) {
  Parts parts;
  size_t length = 0;
  while (length < symbol.size() && (symbol[length] != '@' || length == 0)) length++;
  parts.stem = {symbol.data(), length};
  while (true) {
    const size_t dot = parts.stem.rfind('.');
    if (dot == 0 || dot == std::string_view::npos) break;
    const std::string_view word(symbol.data() + dot + 1, parts.stem.size() - dot - 1);
    if (word == "part") {
      if (parts.piece == Piece::kWhole) parts.piece = Piece::kPart;
    } else if (is_among(word, kColdWords)) {
      parts.piece = Piece::kCold;
    } else if (!is_number(word) && !is_among(word, kCopyWords)) {
      if (!parts.role.empty() || !is_among(word, kRoleWords)) break;
      parts.role = {symbol.data() + dot, word.size() + 1};
    }
    parts.stem = {symbol.data(), dot};
  }
  return parts;
}

// A file's initialiser is named for the file's first symbol: _GLOBAL__sub_I__Z3foov.
size_t initializer_prefix_length(std::string_view symbol) {
  if (!has_prefix(symbol, "_GLOBAL__")) return 0;
  for (size_t i = 1; i + 1 < symbol.size(); i++) {
    if (symbol[i - 1] == '_' && symbol[i] == '_' && symbol[i + 1] == 'Z') return i;
  }
  return 0;
}

size_t write_name(std::string_view symbol, bool is_full, std::span<char, kMaxNameBytes> out) {
  const bool plain = is_plain(symbol);
  Parts parts = plain ? Parts{.stem = symbol} : split(symbol);
  NameBuffer name;
  const size_t prefix = initializer_prefix_length(parts.stem);
  name.append({parts.stem.data(), prefix});
  parts.stem.remove_prefix(prefix);
  const bool is_rust = append_rust_name(parts.stem, is_full, name);
  if (!is_rust && !append_demangled(parts.stem, is_full, name)) name.append(parts.stem);
  name.append(parts.role);
  if (!plain || is_rust || name.size() > out.size()) return escape_text(name.since(0), out);
  memcpy(out.data(), name.since(0).data(), name.size());
  return name.size();
}

}  // namespace

Piece piece_of(std::string_view symbol) {
  return is_plain(symbol) ? Piece::kWhole : split(symbol).piece;
}

size_t short_name(std::string_view symbol, std::span<char, kMaxNameBytes> out) {
  return write_name(symbol, false, out);
}

size_t full_name(std::string_view symbol, std::span<char, kMaxNameBytes> out) {
  return write_name(symbol, true, out);
}

std::string_view without_copy_suffixes(std::string_view symbol) {
  const Parts parts = split(symbol);
  if (parts.role.empty()) return parts.stem;
  // A role's number tells it from the function's other regions.
  std::string_view rest(parts.role.end(), symbol.end());
  take_field(rest, '.');
  const std::string_view word = take_field(rest, '.');
  return {symbol.begin(), is_number(word) ? word.end() : parts.role.end()};
}

}  // namespace ftrace
