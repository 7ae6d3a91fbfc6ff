#include "tool/values/filling.h"

#include <algorithm>

#include "tool/values/call_sites.h"
#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

using Callee = RegisterUse::Callee;
using Kind = Type::Kind;

constexpr int kMaxDepth = 2;

bool is_followed(Module& module, const Callee& callee, int depth) {
  const std::span<const planner::Symbol> symbols = module.symbols_at(callee.address);
  return depth < kMaxDepth && !symbols.empty() && !is_weak(symbols.front());
}

// Whether the callee's declaration has an argument in this register. Nothing if that is unknown.
std::optional<bool> takes(Module& module, const Callee& callee, Registers bit) {
  const std::span<const planner::Symbol> symbols = module.symbols_at(callee.address);
  if (symbols.empty() || std::ranges::any_of(symbols, is_copy)) return {};
  const std::optional<Dwarf_Die> die = module.entry_of(callee.address);
  const std::optional<Signature> signature =
      die ? read_signature(*die, *module.definitions()) : std::nullopt;
  if (!signature || signature->is_variadic) return {};
  const Convention convention = convention_of(*signature);
  if (convention.parameters.size() != signature->parameters.size()) return {};
  return std::ranges::any_of(std::span(kIntegerRegisters).first(convention.spare.integer),
                             [&](uint8_t name) { return bit_of(name) == bit; });
}

// The compiler cannot tell what such code reads, so the whole object is filled in.
bool goes_to_unknown_code(Module& module, const RegisterUse& use, Registers bit) {
  return std::ranges::any_of(use.callees, [&](const Callee& callee) {
    return !is_followed(module, callee, 0) &&
           ((callee.moved & bit) != 0 ||
            ((callee.unchanged & bit) != 0 && takes(module, callee, bit) == true));
  });
}

bool may_be_handed_on(Module& module, const RegisterUse& use, Registers bit, int depth) {
  return std::ranges::any_of(use.callees, [&](const Callee& callee) {
    return (callee.unchanged & bit) != 0 &&
           (is_followed(module, callee, depth)
                ? may_be_used(module, module.use_from(callee.address), bit, depth + 1)
                : takes(module, callee, bit) != false);
  });
}

// Such code may read anything, for all that the compiler knows.
bool calls_unknown_code(Module& module, const RegisterUse& use, int depth = 0) {
  return std::ranges::any_of(use.callees, [&](const Callee& callee) {
    return !is_followed(module, callee, depth) ||
           calls_unknown_code(module, module.use_from(callee.address), depth + 1);
  });
}

Type object_of(const Type& type, const Place& place) {
  return place.is_indirect ? type : type.target();
}

// A library's string is filled in by code that is given its address.
bool may_point_to_local(const Type& type, const Place& place) {
  const bool is_address = type.is(Kind::kPointer) || type.is(Kind::kReference);
  return (is_address || place.is_indirect) && !place.pieces.empty() &&
         object_of(type, place).string_layout() == StringLayout::kNone;
}

// A weak function may be replaced, so its callers assume nothing.
bool is_known_to_callers(Module& module, uint64_t function, const Layout& layout) {
  const Compiler& compiler = layout.signature.compiler;
  return compiler.family == Compiler::Family::kGcc && !compiler.is_at_o0 &&
         std::ranges::none_of(module.symbols_at(function), is_weak);
}

void forget(Layout& layout, size_t index) {
  layout.parameters[index] = {};
  for (auto& [call, places] : layout.by_call) places[index] = {};
}

void clear(Bytes& bytes, const RegisterUse::Access& access, int64_t start) {
  for (uint64_t i = 0; i < access.size; i++) {
    if (const uint64_t at = access.offset - start + i; at < bytes.size()) bytes.reset(at);
  }
}

Bytes unread_by(const RegisterUse& use, Registers bit) {
  Bytes unread = ~Bytes();
  for (const auto& [base, load] : use.loads) {
    if (base == bit) clear(unread, load, 0);
  }
  return unread;
}

// The variable at this place on the stack, if it lives as long as the caller and so shares its
// stack slot with no other.
std::optional<RegisterUse::Access> lasting_variable_at(Module& module, const Callee& call,
                                                       int64_t place) {
  const Dwarf_Die* caller = module.debug_info()->entry_at(call.return_address - 1);
  if (caller == nullptr) return {};
  for (Dwarf_Die die : children_of(*caller)) {
    Dwarf_Attribute attribute;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(&die, DW_AT_location, &attribute), &steps, &count) != 0 ||
        count != 1 || steps->atom != DW_OP_fbreg)
      continue;
    const RegisterUse::Access variable = {static_cast<int64_t>(steps->number + 8),
                                          Type::of(die, *module.definitions()).size()};
    if (variable.holds(place)) return variable;
  }
  return {};
}

// The offsets at which an object of type `whole` has one of type `part`.
void find_within(const Type& whole, const Type& part, uint64_t offset, std::vector<uint64_t>& found,
                 int depth = 0) {
  constexpr int kMaxNesting = 6;
  if (offset >= Bytes().size() || depth > kMaxNesting || whole.size() < part.size()) return;
  if (whole.kind() == part.kind() && whole.size() == part.size() &&
      (!part.is_record() || name_of(whole.die()) == name_of(part.die()))) {
    found.push_back(offset);
  } else if (whole.is(Kind::kArray)) {
    find_within(whole.target(), part, offset, found, depth + 1);
  } else if (whole.is_record()) {
    for (const Member& member : whole.members()) {
      if (member.bit_offset)
        find_within(member.type, part, offset + *member.bit_offset / 8, found, depth + 1);
    }
  }
}

}  // namespace

bool may_be_used(Module& module, const RegisterUse& use, Registers bit, int depth) {
  return ((use.read | use.spread) & bit) != 0 || may_be_handed_on(module, use, bit, depth);
}

struct Filling::Suspect {
  Registers bit;
  Type object;  // What it points to.
  Bytes unread;
  bool are_loads_known;
  bool is_copy;  // The caller makes it for this call alone.
};

const RegisterUse& Filling::whole_use_of(uint64_t function) {
  const auto [known, is_new] = uses_.try_emplace(function);
  if (is_new) known->second = module_.use_from(function, Reach::kWholeFunction);
  return known->second;
}

// That a function calls unknown code changes nothing, unless it gives that code the address.
std::map<size_t, Filling::Suspect> Filling::suspects_of(uint64_t function, const Layout& layout) {
  std::map<size_t, Suspect> suspects;
  for (size_t i = 0; i < layout.parameters.size(); i++) {
    const Type& type = layout.signature.parameters[i].type;
    const Place& place = layout.parameters[i];
    if (!may_point_to_local(type, place) || place.pieces.front().source != Piece::Source::kRegister)
      continue;
    const RegisterUse& use = whole_use_of(function);
    const Registers bit = bit_of(place.pieces.front().where);
    const Type object = object_of(type, place);
    const bool are_loads_known = (use.spread & bit) == 0 && !may_be_handed_on(module_, use, bit, 0);
    const bool is_reference = type.is(Kind::kReference);
    if (are_loads_known ||
        ((object.is_record() || is_reference) && !goes_to_unknown_code(module_, use, bit)))
      suspects.emplace(
          i, Suspect{bit, object, unread_by(use, bit), are_loads_known, place.is_indirect});
  }
  return suspects;
}

bool Filling::are_compiled_together(uint64_t function, uint64_t place) {
  const Dwarf_Die* callee = module_.debug_info()->entry_at(function);
  const Dwarf_Die* caller = module_.debug_info()->entry_at(place);
  return judged_(function)->signature.compiler.is_link_time ||
         (callee != nullptr && caller != nullptr && unit_of(*callee).addr == unit_of(*caller).addr);
}

// Nothing if the call does not pass the address of one of the caller's variables.
std::optional<Bytes> Filling::unfilled_by(const RegisterUse& caller, const Callee& call,
                                          const Suspect& suspect) {
  const auto pointer = call.pointers.find(suspect.bit);
  if (pointer == call.pointers.end()) return {};
  std::optional<RegisterUse::Access> variable = lasting_variable_at(module_, call, pointer->second);
  // Any store at all will do then, or most of what the function does read would be unknown.
  if (!variable && !suspect.are_loads_known) variable = {pointer->second, suspect.object.size()};
  const auto may_fill_it = [&](const Callee& other) {
    // A copy's constructor comes just before the call.
    constexpr uint64_t kNearBytes = 64;
    const bool comes_before = suspect.is_copy
                                  ? call.return_address - other.return_address < kNearBytes
                                  : other.return_address < call.return_address || &other < &call;
    return other.address != call.address && comes_before &&
           std::ranges::any_of(other.pointers,
                               [&](const auto& each) { return variable->holds(each.second); });
  };
  if (variable && std::ranges::any_of(caller.callees, may_fill_it)) return Bytes();
  if (variable && !suspect.is_copy &&
      std::ranges::any_of(caller.stored_pointers, [&](int64_t at) { return variable->holds(at); }))
    return Bytes();
  Bytes unfilled = suspect.unread;
  for (const RegisterUse::Access& store :
       variable && !suspect.is_copy ? caller.stores : call.stores)
    clear(unfilled, store, pointer->second);
  return unfilled;
}

// The caller may pass on any object of the right type that it has been given. The answer is by the
// return address of the call that gave it that.
std::map<uint64_t, Bytes> Filling::handed_on(uint64_t caller, const Suspect& suspect, int depth) {
  constexpr int kLongestChain = 64;
  std::map<uint64_t, Bytes> by_call;
  const Layout* layout = depth < kLongestChain && !suspect.is_copy ? judged_(caller) : nullptr;
  for (size_t i = 0; layout != nullptr && i < layout->parameters.size(); i++) {
    const Type& type = layout->signature.parameters[i].type;
    if (!may_point_to_local(type, layout->parameters[i])) continue;
    std::vector<uint64_t> offsets;
    find_within(object_of(type, layout->parameters[i]), suspect.object, 0, offsets);
    if (offsets.empty()) continue;
    for (const auto& [after, parameters] : unfilled_of(caller, depth + 1)) {
      const auto given = parameters.find(i);
      if (given == parameters.end()) continue;
      for (const uint64_t offset : offsets)
        by_call[after] |= given->second >> offset & suspect.unread;
    }
  }
  return by_call;
}

const Filling::Unfilled& Filling::unfilled_of(uint64_t function, int depth) {
  // While it is being worked out, a function that calls itself finds it empty.
  const auto [known, is_new] = known_.try_emplace(function);
  const Layout* layout = is_new ? judged_(function) : nullptr;
  if (layout == nullptr || !is_known_to_callers(module_, function, *layout)) return known->second;
  const std::map<size_t, Suspect> suspects = suspects_of(function, *layout);
  if (suspects.empty()) return known->second;
  Unfilled unfilled;
  const auto caller_at = [&](uint64_t place) -> uint64_t {
    const std::span<const planner::Symbol> symbols = module_.symbols_at(place);
    return !symbols.empty() && are_compiled_together(function, place)
               ? symbols.back().entry.st_value
               : 0;
  };
  const References& references = module_.references_to(function);
  for (const uint64_t after : references.return_addresses) {
    const uint64_t caller = caller_at(after - 1);
    for (const auto& [index, suspect] : suspects) {
      if (caller == 0) {
        if (suspect.is_copy) unfilled[after][index] = {};
        continue;
      }
      const RegisterUse& use = whole_use_of(caller);
      const auto call = std::ranges::find(use.callees, after, &Callee::return_address);
      if (const auto own =
              call != use.callees.end() ? unfilled_by(use, *call, suspect) : std::nullopt) {
        unfilled[after][index] = *own;
        continue;
      }
      for (const auto& [earlier, bytes] : handed_on(caller, suspect, depth))
        unfilled[after][index] |= bytes;
    }
  }
  // After a tail jump, the return address is that of the call before it.
  std::vector<uint64_t> jumps = possible_short_jumps(module_, function);
  jumps.insert(jumps.end(), references.jumps.begin(), references.jumps.end());
  for (const uint64_t jump : jumps) {
    const uint64_t caller = caller_at(jump);
    for (const auto& [index, suspect] : suspects) {
      if (caller == 0) break;
      for (const auto& [earlier, bytes] : handed_on(caller, suspect, depth))
        unfilled[earlier][index] |= bytes;
    }
  }
  return known->second = std::move(unfilled);
}

void Filling::mark(uint64_t function, Layout& layout) {
  if (!is_known_to_callers(module_, function, layout)) return;
  for (size_t i = 0; i < layout.parameters.size(); i++) {
    // An address on the stack is not followed.
    const Place& place = layout.parameters[i];
    if (place.is_indirect && may_point_to_local(layout.signature.parameters[i].type, place) &&
        place.pieces.front().source != Piece::Source::kRegister &&
        !calls_unknown_code(module_, whole_use_of(function))) {
      forget(layout, i);
    }
  }
  // A copy is always a local variable, even where the caller's code is not understood.
  for (const auto& [index, suspect] : suspects_of(function, layout)) {
    if (!suspect.is_copy) continue;
    layout.parameters[index].unfilled = suspect.unread;
    for (auto& [call, places] : layout.by_call) places[index] = layout.parameters[index];
  }
  for (const auto& [after, parameters] : unfilled_of(function, 0)) {
    for (const auto& [index, bytes] : parameters)
      layout.by_call.try_emplace(after, layout.parameters).first->second[index].unfilled = bytes;
  }
}

}  // namespace ftrace::values
