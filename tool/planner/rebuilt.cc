#include "tool/planner/rebuilt.h"

#include "ftrace/abi/control.h"
#include "ftrace/abi/plan.h"

namespace ftrace::planner {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kSledBytes = 5;
constexpr uint32_t kXraySledBytes = 11;
constexpr Reason kIsRuntime = "is part of the ftrace runtime";

class SledKeeper {
 public:
  explicit SledKeeper(Code& code) : code_(code), is_rebuilt_(code.pieces.size()) {}

  std::vector<bool> run(Range runtime) {
    const ElfModule& module = code_.module();
    for_each_record<SledRecord>(module, kSledSection, [&](uint64_t at, const SledRecord& record) {
      const uint64_t sled = at + record.offset;
      add(sled, kSledBytes, record.kind == SledKind::kEntry,
          record.kind == SledKind::kTail || record.kind == SledKind::kBriefTail);
      if (record.kind == SledKind::kReturnSite) keep(sled - 1);
    });
    for_each_record<XrayRecord>(module, kXraySection, [&](uint64_t at, const XrayRecord& record) {
      const bool is_tail = record.kind == XrayRecord::kTail;
      add(at + record.sled, kXraySledBytes, !is_tail && record.kind != XrayRecord::kReturn,
          is_tail);
    });
    for (Piece& piece : code_.pieces) {
      if (runtime.contains(piece.start)) {
        piece.problem = kIsRuntime;
        is_rebuilt_[&piece - code_.pieces.data()] = true;
      } else if (!piece.name.empty() && piece.first != piece.limit &&
                 starts_with_sled(module, piece.start)) {
        const Instruction& first = code_[piece.first];
        add(first.kind == Instruction::kBranchMarker ? first.end() : first.address, kSledBytes,
            true, false);
      }
    }
    return std::move(is_rebuilt_);
  }

 private:
  void keep(uint64_t address) {
    const Index index = code_.index_at(address);
    if (index == kNoIndex) return;
    code_.instructions[index].must_stay = true;
    code_.pin(code_[index].address);
  }

  // A sled that is on is a call, so the place after it is a return address.
  void add(uint64_t sled, uint32_t bytes, bool is_entry, bool is_before_jump) {
    for (uint32_t i = 0; i < bytes + (is_before_jump ? 1 : 0); i++) keep(sled + i);
    // With no symbols, nothing else may say that a function starts where a tail call leads.
    const Index jump = is_before_jump ? code_.index_at(sled + bytes) : kNoIndex;
    if (jump != kNoIndex && code_[jump].is_direct_jump()) code_.mark(code_[jump].target, kCalled);
    const Piece* piece = code_.piece_at(sled);
    if (piece == nullptr) return;
    if (piece->contains(sled + bytes)) code_.pin(sled + bytes);
    if (!is_entry) return;
    is_rebuilt_[piece - code_.pieces.data()] = true;
    code_.mark(piece->start, kCalled);
  }

  Code& code_;
  std::vector<bool> is_rebuilt_;
};

}  // namespace

std::optional<Range> runtime_code_of(const ElfModule& module) {
  const std::string_view note = module.note(kNoteName, plan::kRuntimeCodeNote).value_or("");
  if (note.size() != 2 * sizeof(int32_t)) return std::nullopt;
  const uint64_t offset = note.data() - module.file().data();
  for (const Elf64_Phdr& segment : module.loaded()) {
    if (offset - segment.p_offset >= segment.p_filesz) continue;
    const auto place = [&](size_t field) {
      return static_cast<Address>(segment.p_vaddr + offset - segment.p_offset + field +
                                  load<int32_t>(&note[field]));
    };
    return Range{place(0), place(sizeof(int32_t))};
  }
  return std::nullopt;
}

bool starts_with_sled(const ElfModule& module, uint64_t function) {
  const std::string_view bytes = module.bytes_from(function);
  return tail(bytes, bytes.starts_with(kBranchMarkerCode) ? kBranchMarkerCode.size() : 0)
      .starts_with("\x0f\x1f\x44\0\0"sv);
}

std::vector<bool> keep_sleds(Code& code, Range runtime) { return SledKeeper(code).run(runtime); }

void leave_to_sleds(const Code& code, const std::vector<bool>& is_rebuilt,
                    std::vector<Unit>& units) {
  for (Unit& unit : units) {
    if (!is_rebuilt[unit.pieces[0]]) continue;
    unit.is_function = false;
    if (code.pieces[unit.pieces[0]].problem == kIsRuntime) unit.missed_system_calls = 0;
  }
}

}  // namespace ftrace::planner
