// A value plan: where the arguments and results of some of a module's functions lie, and how to
// print them. The tool works it out from the types, and the runtime only copies bytes.
//
// The runtime writes a request into a memfd, and the tool replaces it with the plan. It does so as
// `ftrace plan-values PATH`, with the module's file as its standard input and the memfd as its
// standard output, or for an errand (errand.h). On failure the status is not 0, and one line on the
// standard error gives the cause. A later tool answers a request in the request's own version.
//
// An *address* here is one in the module as it was linked, and an *offset* is one in the plan.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/abi/plan.h"

namespace ftrace::value_plan {

using plan::Records;

inline constexpr char kCommand[] = "plan-values";
inline constexpr uint32_t kVersion = 1;
inline constexpr size_t kMaxFlags = 64;
inline constexpr size_t kMaxBytes = 1 << 30;

// The flags follow it, in the order given. Each is a FlagKind, the text after the flag's `=`, and a
// NUL. Then come the functions that their globs name, by address and unaligned: each a Wanted, its
// name as the log prints it, and a NUL. Zeros pad the request to a multiple of 32 bytes.
struct Request {
  enum Facts : uint32_t {
    kIsExecutable = 1,
    kIsOnlyCalled = 2,  // Only --ftrace-libcalls traces it, so the source flags do not apply.
  };

  uint32_t version;
  uint32_t facts;
  uint32_t flags;
  uint32_t functions;
};

enum class FlagKind : char {
  kArgs = 'a',
  kValue = 'v',
  kIf = 'i',
  kSource = 's',
  kSkipSource = 'k',
};

struct Wanted {
  uint64_t address;
  uint64_t flags;  // A bit for each flag that names it.
};

// What Op::kRegister reads. At an exit only rax, rdx, xmm0, xmm1, st0 and st1 mean anything.
enum Register : uint8_t {
  kRax = 0,
  kRdi = 2,
  kRsi = 3,
  kRdx = 4,
  kRcx = 5,
  kR8 = 6,
  kR9 = 7,
  kR10 = 8,
  kR11 = 9,
  kXmm0 = 16,  // The low half of xmmN is kXmm0 + 2 * N, and the high half follows, up to xmm7.
  kSt0 = 32,   // Its significand, then its sign and exponent. The same two of st1 follow.
};

// Steps work on two 64-bit words, A and B. Each *put* appends one datum to the call's data
// (format/call_values.h). After a step that *fails*, no memory is read, the next put gives `?` and
// the next test is false. That put or test clears the failure.
enum class Op : uint8_t {
  kEnd = 0,
  kRegister = 1,  // A = the Register `a`.
  kStack = 2,     // A = the address of the return address + `c`.
  kConstant = 3,  // A = the 8 bytes that stand in place of the next step.
  kFail = 4,
  kAdd = 5,   // A += `c`.
  kLoad = 6,  // A = the `a` bytes, 1 to 8, at A + `c`. It fails if they cannot be read.
  kBits = 7,  // A = its `b` bits, 1 to 64, from bit `a` up. Their sign is extended if `c` is 1.
  // For /d with no type. If the upper half of A is 0, the sign of the lower half is extended.
  kGuessSign = 8,
  kKeep = 9,         // B = A.
  kSkipIfZero = 10,  // If A is 0, skips `c` places forward. A kConstant takes two.

  kPutWide = 11,  // Puts B and then A, as a number of `a` bytes: 10 or 16.
  // These put a string, or A as a number if that is null or cannot be read.
  kPutString = 12,      // The C string at A.
  kPutStringUpTo = 13,  // The same, but it needs no NUL if it has B bytes.
  kPutBytes = 14,       // The B bytes at A.
  kPutCaller = 15,      // `file:line` as a string, or else the return address as a number.

  // A = a signed number that orders as the float of `a` bytes, 4 or 8, in A does: its bits without
  // the sign, negated if it is negative. It fails for a NaN.
  kOrderFloat = 16,
  // A test is true if the outcome of the comparison is among the Outcomes in `a`.
  kTestSigned = 17,    // Compares A with B.
  kTestUnsigned = 18,  // Compares A with B.
  // Takes back the last put, and compares that string with the text at offset `c`, of `b` bytes. It
  // is false if the put gave no string.
  kTestText = 19,
  // Separates two conditions, which must both hold. A condition holds if any of its tests is true.
  kAnd = 20,
};

enum Outcomes : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kMatchesGlob = 8 };

struct Step {
  Op op;
  uint8_t put;  // If it is not 0, the step then puts this many of the low bytes of A, up to 8.
  uint8_t a;
  uint8_t b;
  int32_t c;
};

// The first three are offsets of steps, which are multiples of 8, or 0 for none. Functions may
// share steps and descriptions. The entry and the exit each make at most kMaxData puts.
struct Function {
  uint64_t address;
  uint32_t entry;
  uint32_t exit;       // They run when it returns, or a function that it has jumped to does.
  uint32_t condition;  // For --ftrace-if.
  // These two are the offset and the size of its description (format/call_values.h).
  uint32_t description;
  uint32_t description_bytes;
  uint32_t unused;
};
inline constexpr size_t kMaxData = 48;

struct Range {
  uint64_t start;
  uint64_t end;
};

// The code from `address` up to the next Line's is from this line. It is 0 where none is known.
struct Line {
  uint32_t address;
  uint32_t line;
  uint32_t file;  // The offset of its name as `caller` shows it, which a NUL ends.
};

// The header starts the plan, whose size is a multiple of 32. The last 8 bytes of a plan are zeros.
struct Header {
  uint64_t checksum;  // plan::checksum() of the plan, with this field as 0.
  uint32_t version;
  uint32_t bytes;
  Records<char> messages;       // Lines for the user, each ended by a newline.
  Records<Function> functions;  // By address.
  // If there is a source flag, only the functions that start in these are traced. By address.
  Records<Range> sources;
  // By address. If any flag's VALUE is `caller`, every traced module is asked for these, even one
  // with no function in the request.
  Records<Line> lines;
};

// The runtime first looks in the cache (plan.h) for `values/KEY`, which the tool writes. The tool
// leaves out a plan that installing or repairing another file would change: one with messages.
inline uint64_t cache_key(const struct stat& file, bool may_ask_debuginfod,
                          std::string_view request) {
  return plan::file_key(file, may_ask_debuginfod) ^ plan::checksum(request);
}

}  // namespace ftrace::value_plan
