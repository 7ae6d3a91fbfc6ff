#include "tool/planner/patches.h"

#include <algorithm>

namespace ftrace::planner {
namespace {

struct Patch {
  Address address;
  std::string bytes;
  uint8_t link;
  plan::Window::Role role = plan::Window::kOfUnit;

  Address end() const { return address + bytes.size(); }
};

Patch patch_to_plan(Address address, std::string opcode, uint32_t offset) {
  const auto link = static_cast<uint8_t>(opcode.size());
  opcode += bytes_of(static_cast<uint32_t>(offset - (address + link + sizeof(int32_t))));
  return {address, std::move(opcode), link};
}

class PatchWriter {
 public:
  PatchWriter(const Code& code, std::span<const Copy> copies, PlanParts& parts)
      : code_(code), copies_(copies), parts_(parts) {}

  void run() {
    for (const Copy& copy : copies_) add_entrance(copy);
    std::ranges::sort(patches_, {}, &Patch::address);
    for (size_t first = 0; first < copies_.size(); first += run_from(first).size())
      give_role(run_from(first));
    // A thread must not go on to the old copy of a jump whose target is overwritten.
    const bool moves_all = std::ranges::any_of(copies_, [&](const Copy& copy) {
      const Address address = code_[copy.at].address;
      return copy.entrance == Entrance::kNone && !code_.has(address, kLeader) &&
             code_.has(address, kJumpedTo);
    });
    auto patch = patches_.begin();
    for (size_t first = 0; first < copies_.size();) {
      const std::span<const Copy> run = run_from(first);
      const Range bytes = {code_[run.front().at].address, code_[run.back().at].end()};
      for (; patch != patches_.end() && patch->address < bytes.start; ++patch)
        add_window(*patch, patch->end());
      Address changed_end = 0;
      for (; patch != patches_.end() && patch->address < bytes.end; ++patch) {
        const Address next = patch + 1 != patches_.end() ? patch[1].address : UINT32_MAX;
        add_window(*patch, std::max(patch->end(), std::min(bytes.end, next)));
        changed_end = patch->end();
      }
      for (const Copy& copy : run) {
        const Instruction& instruction = code_[copy.at];
        if (copy.entrance == Entrance::kNone && instruction.kind != Instruction::kSystemCall &&
            (instruction.address < changed_end || moves_all)) {
          add_move(instruction.address, copy.body, plan::Move::kGoingIn);
        }
      }
      first += run.size();
    }
    for (; patch != patches_.end(); ++patch) add_window(*patch, patch->end());
  }

 private:
  std::span<const Copy> run_from(size_t first) const {
    size_t limit = first + 1;
    while (limit < copies_.size() && copies_[limit].at == copies_[limit - 1].at + 1 &&
           copies_[limit].entrance == Entrance::kNone &&
           !code_.has(code_[copies_[limit].at].address, kLeader)) {
      limit++;
    }
    return copies_.subspan(first, limit - first);
  }

  std::vector<Patch>::iterator patch_from(Address address) {
    return std::ranges::lower_bound(patches_, address, {}, &Patch::address);
  }

  // Whether code that has not moved may go on to this place.
  bool is_open_to_all(Address address) const {
    const auto copy = std::ranges::lower_bound(
        copies_, address, {}, [&](const Copy& each) { return code_[each.at].address; });
    return copy == copies_.end() || code_[copy->at].address != address ||
           (copy->entrance != Entrance::kNone &&
            (copy->arrival == nullptr || copy->arrival->is_optional()));
  }

  // Whether it makes no difference to the rest of the unit where this instruction runs.
  bool is_independent(const Copy& copy) const {
    const Instruction& instruction = code_[copy.at];
    // A jump to a function's start has to skip the entry's sled, which may follow an endbr64.
    const auto may_jump = [&] {
      const Piece* piece = code_.piece_at(instruction.target);
      return piece != nullptr && !(piece->is_function && piece->start == instruction.target) &&
             is_open_to_all(instruction.target);
    };
    const bool is_covered_target =
        copy.entrance == Entrance::kNone && code_.has(instruction.address, kJumpedTo);
    return copy.action == nullptr && copy.falls_into == 0 && !is_covered_target &&
           (!instruction.is_direct_jump() || may_jump());
  }

  void give_role(std::span<const Copy> run) {
    const Copy& first = run.front();
    const Instruction& last = code_[run.back().at];
    if (first.arrival == nullptr || !first.arrival->is_optional() ||
        !std::ranges::all_of(run, [&](const Copy& copy) { return is_independent(copy); }) ||
        (last.goes_on() && !is_open_to_all(last.end()))) {
      return;
    }
    const auto patch = patch_from(code_[first.at].address);
    const bool has_hop = first.entrance == Entrance::kShortJump;
    if (patch_from(last.end()) != patch + 1 || (has_hop && !code_.has(first.hop, kPadding))) return;
    patch->role = first.arrival->kind == Site::kLanding ? plan::Window::kOfLanding
                                                        : plan::Window::kOfReturnSite;
    if (has_hop) patch_from(first.hop)->role = plan::Window::kHopOfSite;
  }

  void add_entrance(const Copy& copy) {
    const Instruction& instruction = code_[copy.at];
    const Address address = instruction.address;
    if (copy.stays) {
      const std::string opcode(head(code_.bytes_of(instruction), 2));
      patches_.push_back(patch_to_plan(address, opcode, copy.entry));
    } else if (copy.entrance == Entrance::kLongJump) {
      patches_.push_back(patch_to_plan(address, "\xe9", copy.entry));
    } else if (copy.entrance == Entrance::kShortJump) {
      const auto distance = static_cast<char>(copy.hop - address - kShortJumpBytes);
      patches_.push_back({address, {'\xeb', distance}, plan::Window::kNoLink});
      patches_.push_back(patch_to_plan(copy.hop, "\xe9", copy.entry));
      add_move(copy.hop, copy.entry, plan::Move::kComingOut);
      if (!code_.unwinds_alike(copy.hop, copy.at)) parts_.unwind.add_hop(copy.hop, address);
    } else if (copy.entrance == Entrance::kCall) {
      Index call = copy.at;
      while (!code_[call].is_call()) call++;
      // Prefixes with no effect make it one instruction, so no thread can stand inside it.
      const std::string prefixes(code_[call].end() - address - kLongJumpBytes, '\x2e');
      patches_.push_back(patch_to_plan(address, prefixes + '\xe8', copy.entry));
    }
  }

  // It takes in the unchanged bytes up to `end`, so that the runtime compares those too.
  void add_window(const Patch& patch, Address end) {
    const std::string_view before = head(code_.module().bytes_from(patch.address),
                                         std::min<Address>(end - patch.address, UINT8_MAX));
    parts_.windows.push_back({patch.address, static_cast<uint32_t>(parts_.window_contents.size()),
                              static_cast<uint8_t>(before.size()), patch.link, patch.role});
    parts_.window_contents.append(before)
        .append(patch.bytes)
        .append(tail(before, patch.bytes.size()));
  }

  void add_move(Address address, uint32_t offset, plan::Move::When when) {
    parts_.moves.push_back({address, offset, static_cast<uint32_t>(parts_.units.size() - 1), when});
  }

  const Code& code_;
  std::span<const Copy> copies_;
  PlanParts& parts_;
  std::vector<Patch> patches_;
};

}  // namespace

void write_patches(const Code& code, std::span<const Copy> copies, PlanParts& parts) {
  PatchWriter(code, copies, parts).run();
}

}  // namespace ftrace::planner
