#include "tool/planner/trampolines.h"

#include <algorithm>

#include "tool/planner/assembler.h"
#include "tool/planner/patches.h"

namespace ftrace::planner {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kJump = "\xe9";

class UnitWriter {
 public:
  UnitWriter(const Code& code, const Unit& unit, std::span<const Step> steps, PlanParts& parts)
      : code_(code), unit_(unit), main_(code.pieces[unit.pieces[0]]), parts_(parts), out_(parts) {
    copies_.reserve(steps.size());
    for (const Step& step : steps) copies_.push_back({step});
    for (const Site& site : unit.sites) attach(site);
    for (Copy& copy : copies_) copy.stays = can_stay(copy);
  }

  void run() {
    const size_t first_sled = parts_.sleds.size();
    parts_.units.push_back({main_.start, main_.end - main_.start, flags(), out_.here(),
                            static_cast<uint32_t>(parts_.windows.size()),
                            static_cast<uint32_t>(first_sled)});
    parts_.unwind.begin_unit(out_.here());
    for (Copy& copy : copies_) write(copy);
    parts_.unwind.end_unit(out_.here());
    for (const auto& [field, target] : local_jumps_) out_.link(field, target->body);
    const std::span sleds = std::span(parts_.sleds).subspan(first_sled);
    const auto entry = std::ranges::find(sleds, SledKind::kEntry, &plan::Sled::kind);
    if (entry != sleds.end()) std::rotate(sleds.begin(), entry, entry + 1);
    write_patches(code_, copies_, parts_);
  }

 private:
  uint32_t flags() const {
    const bool makes_calls =
        std::ranges::find(unit_.sites, Site::kSystemCall, &Site::kind) != unit_.sites.end();
    uint32_t all = makes_calls ? uint32_t{plan::Unit::kMakesSystemCalls} : 0;
    if (entry_ != nullptr) all |= plan::Unit::kHasEntry;
    if (entry_ != nullptr && unit_.no_exits == nullptr) all |= plan::Unit::kHasAllExits;
    return all;
  }

  Copy* copy_of(Index index) {
    const auto found = std::ranges::lower_bound(copies_, index, {}, &Step::at);
    return found != copies_.end() && found->at == index ? &*found : nullptr;
  }

  Copy* next_copy(Copy& copy) {
    Copy* next = &copy + 1;
    const bool follows =
        next != copies_.data() + copies_.size() && code_[next->at].address == code_[copy.at].end();
    return follows ? next : nullptr;
  }

  void attach(const Site& site) {
    Copy& copy = *copy_of(site.at);
    if (site.kind == Site::kEntry) entry_ = &copy;
    if (site.kind <= Site::kLanding) {
      if (copy.arrival == nullptr) copy.arrival = &site;
    } else if (site.kind == Site::kFallsOut) {
      copy.falls_into = site.detail;
    } else if (site.kind != Site::kLoop) {
      copy.action = &site;
    }
    if (site.kind == Site::kSystemCall && !site.is_last && !site.is_copied)
      copy_of(site.at + 1)->arrival = &site;
  }

  // A jcc with 32 bits needs only a new target, unless what it falls into must be in the plan.
  bool can_stay(Copy& copy) {
    const Instruction& instruction = code_[copy.at];
    if (instruction.kind != Instruction::kBranch || instruction.size != 6 ||
        copy.entrance != Entrance::kLongJump || copy.arrival != nullptr || copy.falls_into != 0) {
      return false;
    }
    const Copy* next = next_copy(copy);
    return code_.bytes_of(instruction)[0] == '\x0f' &&
           (next == nullptr || (next->entrance != Entrance::kNone && next->arrival == nullptr));
  }

  // A jump within the unit goes straight to a copy, and past any sled for arrivals there.
  void jump(std::string_view opcode, Address target) {
    const Index index = code_.has(target, kStart) ? code_.index_at(target) : kNoIndex;
    const Copy* copy = entry_ != nullptr && target == main_.start ? entry_ : copy_of(index);
    // A moved call has its return address on the shadow stack only if it is entered by its own
    // call.
    if (copy != nullptr && !copy->stays && copy->entrance != Entrance::kCall) {
      local_jumps_.emplace_back(out_.emit_to_plan(opcode), copy);
    } else {
      out_.emit_to_module(opcode, target);
    }
  }

  void write(Copy& copy) {
    const Instruction& instruction = code_[copy.at];
    copy.entry = out_.here();
    out_.stand_for(instruction.address);
    if (copy.entrance == Entrance::kCall) {
      out_.set_pushed(8);
      out_.emit("\x48\x8d\x64\x24\x08", -8);  // lea 8(%rsp), %rsp
    }
    if (copy.arrival != nullptr) write_arrival(*copy.arrival);
    copy.body = out_.here();
    write_body(copy, instruction);
    if (copy.stays || !instruction.goes_on() || instruction.kind == Instruction::kSystemCall)
      return;
    if (copy.falls_into != 0) return write_tail_jump(copy.falls_into);
    const Copy* next = next_copy(copy);
    if (next != nullptr && next->arrival == nullptr && next->entrance != Entrance::kCall &&
        !next->stays) {
      return;
    }
    if (code_.has(instruction.end(), kStart)) out_.stand_for(instruction.end());
    jump(kJump, instruction.end());
  }

  void write_arrival(const Site& site) {
    if (site.kind == Site::kSystemCall)
      return write_system_call_sled(site, SledKind::kAfterSystemCall);
    if (site.kind == Site::kEntry) {
      out_.emit_sled(SledKind::kEntry);
      return;
    }
    const bool is_landing = site.kind == Site::kLanding;
    plan::Sled& sled = out_.emit_sled(is_landing ? SledKind::kLanding : SledKind::kReturnSite);
    sled.return_address = code_[site.at].address;
    if (!is_landing) sled.callee = site.detail;
  }

  void write_system_call_sled(const Site& site, SledKind kind) {
    out_.skip_red_zone();
    out_.emit("\x9c", 8);  // pushf
    out_.emit_sled(kind).system_call = static_cast<int32_t>(site.detail);
    out_.emit("\x9d", -8);  // popf
    out_.return_to_red_zone();
  }

  // Before a call of the function that makes the system call, the sled sees what that will pass.
  void write_sled_before_call(const Site& site) {
    // The runtime takes the call for finished if the word under the stack pointer changes. So that
    // gets the return address now.
    out_.emit_to_module("\x48\x8d\x05", code_[site.at].end());  // lea address(%rip), %rax
    // push %rax, %rdi, %rsi, %rdx, %r8 and %r9
    for (const std::string_view push : {"\x50", "\x57", "\x56", "\x52", "\x41\x50", "\x41\x51"})
      out_.emit(push, 8);
    out_.emit("\x48\x83\xec\x58", 88);          // sub $88, %rsp, to where the other sleds have it
    out_.emit("\x48\x89\xf0");                  // mov %rsi, %rax
    out_.emit("\x48\x89\xd7");                  // mov %rdx, %rdi
    out_.emit("\x48\x89\xce");                  // mov %rcx, %rsi
    out_.emit("\x4c\x89\xc2");                  // mov %r8, %rdx
    out_.emit("\x4d\x89\xca");                  // mov %r9, %r10
    out_.emit("\x4c\x8b\x84\x24\x88\0\0\0"sv);  // mov 136(%rsp), %r8
    out_.emit("\x4c\x8b\x8c\x24\x90\0\0\0"sv);  // mov 144(%rsp), %r9
    out_.emit_sled(SledKind::kBeforeSystemCall).system_call = static_cast<int32_t>(site.detail);
    out_.emit("\x48\x83\xc4\x58", -88);  // add $88, %rsp
    for (const std::string_view pop : {"\x41\x59", "\x41\x58", "\x5a", "\x5e", "\x5f", "\x58"})
      out_.emit(pop, -8);
  }

  void write_body(const Copy& copy, const Instruction& instruction) {
    const std::string_view bytes = code_.bytes_of(instruction);
    if (instruction.is_call() && !code_.has(instruction.address, kClaimed)) {
      if (copy.action != nullptr) write_sled_before_call(*copy.action);
      return out_.emit_to_module(kJump, instruction.address);
    }
    if (instruction.is_call()) return write_call(instruction, bytes);
    if (instruction.is_direct_jump()) return write_jump(copy, instruction);
    if (instruction.kind == Instruction::kSystemCall) {
      if (copy.action != nullptr) write_system_call_sled(*copy.action, SledKind::kBeforeSystemCall);
      if (copy.action != nullptr && copy.action->is_copied) {
        out_.emit(bytes);
        out_.stand_for(instruction.end());
        write_system_call_sled(*copy.action, SledKind::kAfterSystemCall);
        return jump(kJump, instruction.end());
      }
      return out_.emit_to_module(kJump, instruction.address);
    }
    if (copy.action != nullptr && copy.action->kind == Site::kMaybeTail)
      return write_tested_jump(instruction, bytes);
    if (copy.action != nullptr)
      write_exit_sled(copy.action->kind == Site::kReturn ? SledKind::kReturn : SledKind::kTail);
    out_.copy(instruction, bytes);
  }

  // After an epilogue, the module's table still says that registers are saved in the slots that
  // were popped, which the sled's call overwrites. At the entry, it describes this very state.
  void write_exit_sled(SledKind kind) {
    out_.stand_for(main_.start);
    out_.emit_sled(kind);
  }

  void write_tail_jump(Address target) {
    write_exit_sled(SledKind::kTail);
    out_.emit_to_module(kJump, target);
  }

  void write_jump(const Copy& copy, const Instruction& instruction) {
    const bool is_conditional = instruction.kind == Instruction::kBranch && !copy.stays;
    if (copy.action == nullptr) {
      const char branch[] = {0x0f, static_cast<char>(0x80 | instruction.field)};
      return jump(is_conditional ? bytes_of(branch) : kJump, instruction.target);
    }
    constexpr char kSledAndJumpBytes = 10;
    const char unless[] = {static_cast<char>(0x70 | (instruction.field ^ 1)), kSledAndJumpBytes};
    if (is_conditional) out_.emit(bytes_of(unless));
    write_tail_jump(instruction.target);
    out_.stand_for(instruction.address);
  }

  void write_call(const Instruction& call, std::string_view bytes) {
    const uint32_t field = out_.emit_to_plan("\xff\x35");  // push field(%rip)
    out_.set_pushed(8);
    if (call.kind == Instruction::kCall) {
      out_.emit_to_module(kJump, call.target);
    } else {
      std::string jump(bytes);
      jump[modrm_offset(bytes)] ^= 0x30;  // from ff /2 to ff /4
      out_.copy(call, jump);
    }
    out_.set_pushed(0);
    out_.link(field, out_.here());
    out_.emit_address(call.end());
  }

  // `mov operand, %rcx` for `jmp *operand`.
  static std::string load_of_target(std::string_view jump) {
    const size_t modrm = modrm_offset(jump);
    std::string load;
    char rex = 0x48;
    for (const char prefix : jump.substr(0, modrm - 1)) {
      rex = static_cast<char>((prefix & 0xf0) == 0x40 ? 0x48 | (prefix & 3) : 0x48);
      if ((prefix == 0x64 || prefix == 0x65 || prefix == 0x67)) load += prefix;
    }
    load += {rex, '\x8b', static_cast<char>((jump[modrm] & 0xc7) | 1 << 3)};
    return load.append(jump.substr(modrm + 1));
  }

  void restore_registers() {
    for (const std::string_view pop : {"\x5a", "\x59", "\x58"}) out_.emit(pop, -8);
    out_.set_saved_registers(false);
    out_.return_to_red_zone();
  }

  // If the target is in the unit, the flags and the red zone may be live.
  void write_tested_jump(const Instruction& instruction, std::string_view bytes) {
    out_.skip_red_zone();
    for (const std::string_view push : {"\x50", "\x51", "\x52"}) out_.emit(push, 8);
    out_.set_saved_registers(true);
    const std::string load = load_of_target(bytes);
    if (instruction.is_relative()) {
      out_.emit_to_module(head(load, load.size() - sizeof(int32_t)), instruction.target);
    } else {
      out_.emit(load);
    }
    out_.emit("\x9f");          // lahf
    out_.emit("\x0f\x90\xc0");  // seto %al
    const auto compare_with = [&](Address address) {
      out_.emit_to_module("\x48\x8d\x15", address);  // lea address(%rip), %rdx
      out_.emit("\x48\x39\xd1");                     // cmp %rdx, %rcx
    };
    std::vector<uint32_t> to_inside;
    for (const Index index : unit_.pieces) {
      const Piece& piece = code_.pieces[index];
      compare_with(piece.start + (&piece == &main_ ? 1 : 0));
      out_.emit("\x72\x10");  // jb past the next three
      compare_with(piece.end);
      to_inside.push_back(out_.emit_to_plan("\x0f\x82"));  // jb
    }
    restore_registers();
    write_exit_sled(SledKind::kTail);
    out_.copy(instruction, bytes);

    for (const uint32_t field : to_inside) out_.link(field, out_.here());
    out_.stand_for(instruction.address);
    out_.set_pushed(Assembler::kRedZoneBytes + 3 * 8);
    out_.set_saved_registers(true);
    out_.emit("\x04\x7f");  // add $127, %al, which overflows if seto set it
    out_.emit("\x9e");      // sahf
    restore_registers();
    out_.copy(instruction, bytes);
  }

  const Code& code_;
  const Unit& unit_;
  const Piece& main_;
  PlanParts& parts_;
  Assembler out_;
  std::vector<Copy> copies_;
  const Copy* entry_ = nullptr;
  std::vector<std::pair<uint32_t, const Copy*>> local_jumps_;
};

}  // namespace

void write_unit(const Code& code, const Unit& unit, std::span<const Step> steps, PlanParts& parts) {
  UnitWriter(code, unit, steps, parts).run();
}

}  // namespace ftrace::planner
