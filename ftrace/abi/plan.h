// A plan: how to trace a module that has no sleds. The tool works it out, and the runtime only
// checks the bytes and applies it. docs/planner.md describes the method.
//
// A few instructions at each entry and exit, a *window*, move to a *trampoline* that holds an
// ordinary sled, and a jump takes their place.
//
// A plan is an ELF shared object that no loader sees. Its one PT_LOAD segment is the whole file at
// address 0, readable and executable. It has a PT_GNU_EH_FRAME segment, and the sections .text and
// .eh_frame for debuggers. The PlanHeader follows the ELF header. The runtime reads the file into
// page-aligned memory within 2 GiB of the module, applies the fixups and makes it executable.
//
// An *address* here is one in the module as it was linked, and an *offset* is one in the plan.
#pragma once

#include <elf.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/abi/sled_table.h"

namespace ftrace::plan {

inline constexpr char kMagic[8] = {'\x89', 'F', 'T', 'P', 'L', 'A', 'N', '\n'};
// Increase this with any change to these layouts, or to what the planner considers safe.
inline constexpr uint32_t kVersion = 7;
inline constexpr size_t kHeaderOffset = sizeof(Elf64_Ehdr);
inline constexpr size_t kMaxBytes = 1 << 30;
// No code of a module that can be planned lies at a higher address.
inline constexpr uint64_t kMaxAddress = UINT32_MAX;

// A module that the drivers have linked has a note of this type, with the name kNoteName. It holds
// two self-relative int32 offsets, to the start and the end of the runtime's code. The plan of such
// a module leaves out that code and the functions that have sleds, but for their system calls.
inline constexpr uint32_t kRuntimeCodeNote = 3;

// `count` records at `offset`, which is a multiple of 8.
template <typename Record>
struct Records {
  uint32_t offset;
  uint32_t count;
};

// A function with the fragments that belong to it, or other code that makes system calls. A unit's
// windows never depend on another unit's. They go in and come out together, except as Window::Role
// allows.
struct Unit {
  enum Flags : uint32_t {
    kHasEntry = 1,     // It is a function, and its first sled is the entry.
    kHasAllExits = 2,  // If not, it has no exit sled at all.
    kMakesSystemCalls = 4,
  };

  uint32_t address;
  uint32_t bytes;  // The size of the piece of code at `address`.
  uint32_t flags;
  uint32_t trampolines;  // The offset of its first trampoline. They are in the units' order.
  // Its records run up to the next unit's first.
  uint32_t first_window;
  uint32_t first_sled;
};

// Bytes of the module that have moved. No two windows overlap, and a unit's are in order of
// address. No thread runs in the module while they are written or restored.
struct Window {
  static constexpr uint8_t kNoLink = 0xff;

  // Any but the first may be in while the rest of its unit is out, and out while the rest is in.
  enum Role : uint16_t {
    kOfUnit,
    kOfReturnSite,  // It serves nothing but the return site at its address.
    kOfLanding,     // The same for a landing.
    kHopOfSite,     // It lies in padding, and has to be in while the site that uses it is.
  };

  uint32_t address;
  uint32_t contents;  // The offset of the original bytes. The replacement bytes follow them.
  uint8_t bytes;
  // The position in the new bytes of an int32 displacement that points into the plan, or kNoLink.
  // It is written for a plan and a module that both lie at address 0.
  uint8_t link;
  Role role;
};

// The five bytes 0f 1f 44 00 00 in a trampoline. A call may take their place: the flags and the red
// zone are dead there, or saved. A tail sled is directly followed by its jump, which is never
// conditional. Return sites and landings are left out where they do not fit.
struct Sled {
  static constexpr int32_t kAnyCall = -1;

  uint32_t offset;
  SledKind kind;
  union {
    int32_t system_call;      // At the sleds of a system call, its number if that is a constant.
    uint32_t return_address;  // At a return site or a landing, the address that it stands for.
  };
  // At a return site, which of the units with an entry the call before it leads to, counted from 1.
  // It is 0 for any other place, or if that is not in the instruction.
  uint32_t callee;
};

// For a thread that is stopped, or was interrupted, at `address`: it goes on at `offset` instead.
// There is one for each instruction from which it could run into changed bytes, other than at the
// start of a window, and one for each jump that the plan puts into padding or into an evicted
// instruction's place. The former matter when windows go in, and the latter when they come out. An
// address may have one of each.
struct Move {
  enum When : uint32_t { kGoingIn = 0, kComingOut = 1 };

  uint32_t address;
  uint32_t offset;
  uint32_t unit;
  When when;
};

// A field of the plan that was written for a plan and a module that both lie at address 0.
struct Fixup {
  enum Kind : uint32_t {
    kDistanceToModule = 0,  // An int32.
    kInModule = 1,          // A uint64.
    kInPlan = 2,            // A uint64, such as the address of a section.
  };

  uint32_t offset : 30;
  Kind kind : 2;
};

// A function that the resolver of an STT_GNU_IFUNC symbol may choose.
struct Implementation {
  uint32_t resolver;
  uint32_t address;
};

// A jump that the plan puts where the module's own unwind information is missing or wrong for it.
// An unwinder that asks about exactly this place is to be given the .eh_frame_hdr that
// ends with these records, and starts kHopIndexHeaderBytes before the first. Both fields count from
// there.
struct Hop {
  int32_t place;
  int32_t fde;
};
inline constexpr uint32_t kHopIndexHeaderBytes = 12;

struct Header {
  enum Flags : uint32_t {
    kLacksSymbolTable = 1,  // So a debug file would make a better plan.
  };

  char magic[8];
  uint64_t checksum;  // Of the file, with this field as 0.
  uint32_t version;
  uint32_t bytes;
  uint64_t module_bytes;  // The size of the module's file.
  Records<char> build_id;
  // Why the module cannot be planned, as words that complete "the file ...". If this is not empty,
  // the plan has no units.
  Records<char> refusal;
  uint32_t system_calls;         // How many system calls have their sleds.
  uint32_t missed_system_calls;  // And how many could not get them.
  uint32_t missed_functions;     // How many functions got no entry sled.
  uint32_t trampolines_end;
  Records<Unit> units;  // By address.
  Records<Window> windows;
  Records<Sled> sleds;
  Records<Move> moves;  // By address.
  Records<Fixup> fixups;
  Records<Implementation> implementations;  // By resolver.
  // The module's functions, if the tool has found their names in another file. The names end with a
  // NUL.
  Records<Elf64_Sym> symbols;
  Records<char> symbol_names;
  Records<Hop> hops;  // By place.
  uint32_t flags;
  uint32_t unused;
};

// Detects accidental damage, but not tampering. The size must be a multiple of 32.
inline uint64_t checksum(std::string_view bytes) {
  uint64_t lanes[4] = {1, 2, 3, 4};
  const auto mix = [](uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15;
    return state ^ state >> 29;
  };
  for (size_t at = 0; at + sizeof lanes <= bytes.size(); at += sizeof lanes) {
    uint64_t words[4];
    __builtin_memcpy(words, bytes.data() + at, sizeof words);
    lanes[0] = mix(lanes[0], words[0]);
    lanes[1] = mix(lanes[1], words[1]);
    lanes[2] = mix(lanes[2], words[2]);
    lanes[3] = mix(lanes[3], words[3]);
  }
  return mix(mix(mix(mix(bytes.size(), lanes[0]), lanes[1]), lanes[2]), lanes[3]);
}

// The cache is the folder $XDG_CACHE_HOME/ftrace, or else $HOME/.cache/ftrace. The runtime looks
// there for `files/KEY`, with the key in 16 lower-case hex digits, and asks the tool if that is
// missing or unfit. The key is of the module's file, and changes whenever that does.
inline uint64_t file_key(const struct stat& file, bool may_ask_debuginfod) {
  const uint64_t facts[8] = {kVersion,
                             may_ask_debuginfod,
                             file.st_dev,
                             file.st_ino,
                             static_cast<uint64_t>(file.st_size),
                             static_cast<uint64_t>(file.st_ctim.tv_sec),
                             static_cast<uint64_t>(file.st_ctim.tv_nsec),
                             static_cast<uint64_t>(file.st_mtim.tv_sec)};
  return checksum({reinterpret_cast<const char*>(facts), sizeof facts});
}

// A plan is code, so only such a file is read from the cache.
inline bool is_trusted(const struct stat& file, uid_t user) {
  return S_ISREG(file.st_mode) && file.st_uid == user && (file.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// The runtime asks by running `ftrace plan --format-version=N [--cache=FOLDER] PATH`. The standard
// input is the module's file, and PATH is only its name. The plan goes to the standard output. On
// failure the status is not 0, and one line on the standard error gives the cause.
inline constexpr char kCommand[] = "plan";

}  // namespace ftrace::plan
