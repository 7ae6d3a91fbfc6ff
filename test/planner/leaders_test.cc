// A program can run as it should with a leader overwritten, for as long as nothing jumps there. So
// the leaders are checked against the linker's relocations, which name every address of code that
// an object has. The planner gets no symbols, and reads none of these relocations.

#include <gmock/gmock.h>

#include <set>

#include "test/planner/planning.h"
#include "tool/planner/plan_file.h"
#include "tool/planner/planner.h"

namespace ftrace::test {
namespace {

using namespace planner;

struct Reference {
  uint64_t place;
  uint64_t value;  // The symbol's, with the addend.
  bool is_relative;
};

std::vector<Reference> references_in(const ElfModule& module) {
  const std::string_view file = module.file();
  const auto sections = records_in<Elf64_Shdr>(
      file.substr(module.header().e_shoff, module.header().e_shnum * sizeof(Elf64_Shdr)));
  const auto symbols = records_in<Elf64_Sym>(module.section(".symtab")->bytes);
  std::vector<Reference> all;
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_RELA || (table.sh_flags & SHF_ALLOC) != 0) continue;
    const Elf64_Shdr& owner = sections[table.sh_info];
    if ((owner.sh_flags & SHF_ALLOC) == 0 ||
        owner.sh_addr == module.section(".eh_frame")->header.sh_addr)
      continue;
    for (const Elf64_Rela& entry :
         records_in<Elf64_Rela>(file.substr(table.sh_offset, table.sh_size))) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      const bool is_relative = type == R_X86_64_PC32 || type == R_X86_64_PLT32;
      const bool is_absolute = type == R_X86_64_64 || type == R_X86_64_32 || type == R_X86_64_32S;
      // A reference to a resolver leads to the PLT.
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) continue;
      if (is_relative || is_absolute)
        all.push_back({entry.r_offset, symbol.st_value + entry.r_addend, is_relative});
    }
  }
  return all;
}

struct Targets {
  std::set<uint64_t> of_jumps;
  std::set<uint64_t> others;
};

// A distance in code counts from the end of its field, and one in data from its table's start,
// which is the nearest address before it that code names.
Targets targets_of(const Code& code) {
  const std::vector<Reference> references = references_in(code.module());
  const auto is_in_code = [&](uint64_t at) {
    return find_range(code.module().code(), at) != nullptr;
  };
  Targets targets;
  std::set<uint64_t> named;
  for (const Reference& each : references) {
    if (!is_in_code(each.place)) continue;
    const Index user = code.index_at(each.place);
    const uint64_t target = each.value + (each.is_relative ? sizeof(int32_t) : 0);
    named.insert(target);
    (user != kNoIndex && code[user].is_direct_jump() ? targets.of_jumps : targets.others)
        .insert(target);
  }
  for (const Reference& each : references) {
    if (is_in_code(each.place)) continue;
    const uint64_t table =
        each.is_relative ? *std::prev(named.upper_bound(each.place)) : each.place;
    targets.others.insert(each.value - (each.place - table));
  }
  return targets;
}

// The bytes that the plan overwrites, but for the first of each jump that leads to its own
// trampoline.
std::set<uint64_t> overwritten_bytes(const std::string& file) {
  const plan::Header header = check_plan_file(file).value();
  const auto list = [&]<typename Record>(plan::Records<Record> records) {
    return records_in<Record>(file.substr(records.offset, records.count * sizeof(Record)));
  };
  std::set<uint64_t> bytes;
  for (const plan::Window& window : list(header.windows)) {
    const size_t size = window.link == plan::Window::kNoLink ? kShortJumpBytes : window.link + 4;
    for (size_t i = 1; i < size; i++) EXPECT_TRUE(bytes.insert(window.address + i).second);
  }
  for (const plan::Move& move : list(header.moves)) bytes.insert(move.address);
  return bytes;
}

// A site's own window may be in while the rest of its unit is out, and the other way round. So no
// jump may lead into it, and its instructions may lead into no other window. Returns how many there
// are.
size_t check_own_windows_of_sites(const Code& code, const std::string& file) {
  const plan::Records<plan::Window> windows = check_plan_file(file).value().windows;
  const std::set<uint64_t> overwritten = overwritten_bytes(file);
  size_t sites = 0;
  for (const plan::Window& window : records_in<plan::Window>(
           file.substr(windows.offset, windows.count * sizeof(plan::Window)))) {
    if (window.role != plan::Window::kOfReturnSite && window.role != plan::Window::kOfLanding)
      continue;
    sites++;
    const uint64_t end = window.address + window.bytes;
    for (Index i = code.index_at(window.address); code[i].address < end; i++) {
      SCOPED_TRACE(testing::Message() << std::hex << code[i].address);
      EXPECT_TRUE(code[i].address == window.address || code.jumps_to(code[i].address).empty());
      EXPECT_FALSE(code[i].is_direct_jump() && overwritten.contains(code[i].target));
      EXPECT_NE(code[i].kind, Instruction::kReturn);
      if (!code[i].goes_on()) break;
      EXPECT_FALSE(code[i].end() == end && overwritten.contains(end));
    }
  }
  return sites;
}

struct Link {
  const char* command;
  size_t least_labels;
};

void PrintTo(const Link& link, std::ostream* out) { *out << link.command; }

class Leaders : public testing::TestWithParam<Link> {};

// The static libraries bring in thousands of functions at no cost in compiling.
INSTANTIATE_TEST_SUITE_P(
    Planner, Leaders,
    testing::Values(Link{"gcc -O0", 10}, Link{"gcc -O2 -fno-pie -static", 500},
                    Link{"gcc -Os -static-pie", 500},
                    Link{"g++ -O2 -fno-pie -no-pie -static-libstdc++ $WHOLE_LIBSTDCXX", 300},
                    Link{"g++ -O3 -static-libstdc++ $WHOLE_LIBSTDCXX", 300}, Link{"clang -O2", 10},
                    Link{"clang -O0 -fno-pie -no-pie", 10}, Link{"clang++ -x c++ -Os", 10},
                    Link{"clang++ -x c++ -O2 -fno-pie -no-pie -fuse-ld=lld", 10}));

TEST_P(Leaders, IncludeEveryTargetThatARelocationNames) {
  const Workspace workspace;
  succeed(workspace,
          std::string("WHOLE_LIBSTDCXX='-Wl,--whole-archive,-l:libstdc++.a,--no-whole-archive'; ") +
              GetParam().command + " -Wl,--emit-relocs -o program " +
              planner_program("compiled.c"));
  const std::string file = workspace.read("program");
  const ElfModule module(file);
  const Analysis analysis(module, {});
  const Code& code = analysis.code;
  const std::string plan = write_plan(analysis, {}, false);
  const std::set<uint64_t> overwritten = overwritten_bytes(plan);
  EXPECT_GE(check_own_windows_of_sites(code, plan), GetParam().least_labels / 20);
  const Targets targets = targets_of(code);

  size_t labels = 0;
  for (const uint64_t target : targets.others) {
    if (code.index_at(target) == kNoIndex) continue;
    labels += code.piece_at(target)->start != target ? 1 : 0;
    EXPECT_TRUE(code.has(target, kPinned)) << std::hex << target;
    EXPECT_FALSE(overwritten.contains(target)) << std::hex << target;
  }
  EXPECT_GE(labels, GetParam().least_labels);

  // A direct jump's target may be overwritten only if that jump has moved.
  std::set<Index> moved;
  for (const std::vector<Step>& steps : analysis.steps) {
    for (const Step& step : steps) moved.insert(step.at);
  }
  for (const uint64_t target : targets.of_jumps) {
    if (code.index_at(target) == kNoIndex) continue;
    EXPECT_FALSE(code.jumps_to(target).empty()) << std::hex << target;
    for (const Edge jump : code.jumps_to(target))
      EXPECT_TRUE(!overwritten.contains(target) || moved.contains(jump.source))
          << std::hex << target;
  }
}

}  // namespace
}  // namespace ftrace::test
