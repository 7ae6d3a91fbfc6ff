#include "tool/values/filling.h"

#include <algorithm>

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

bool may_be_handed_on(Module& module, const RegisterUse& use, Registers bit, int depth) {
  return std::ranges::any_of(use.callees, [&](const Callee& callee) {
    return (callee.unchanged & bit) != 0 &&
           (!is_followed(module, callee, depth) ||
            may_be_used(module, module.use_from(callee.address), bit, depth + 1));
  });
}

// Such code may read anything, for all that the compiler knows.
bool calls_unknown_code(Module& module, const RegisterUse& use, int depth = 0) {
  return std::ranges::any_of(use.callees, [&](const Callee& callee) {
    return !is_followed(module, callee, depth) ||
           calls_unknown_code(module, module.use_from(callee.address), depth + 1);
  });
}

struct Suspect {
  Registers bit;
  uint64_t size;  // Of what it points to.
  bool are_loads_known;
  bool is_copy;  // The caller makes it for this call alone.
};

Type object_of(const Type& type, const Place& place) {
  return place.is_indirect ? type : type.target();
}

// A library's string is filled in by code that is given its address.
bool may_point_to_local(const Type& type, const Place& place) {
  const bool is_address = type.is(Kind::kPointer) || type.is(Kind::kReference);
  return (is_address || place.is_indirect) && !place.pieces.empty() &&

         object_of(type, place).string_layout() == StringLayout::kNone;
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

// The variable at this place on the stack, if it lives as long as the caller and so shares that
// with no other.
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

std::optional<Bytes> unfilled_by(Module& module, const RegisterUse& caller, const Callee& call,
                                 const RegisterUse& use, const Suspect& suspect) {
  const Registers bit = suspect.bit;
  const auto pointer = call.pointers.find(bit);
  if (pointer == call.pointers.end()) return {};
  std::optional<RegisterUse::Access> variable = lasting_variable_at(module, call, pointer->second);
  // Any store at all will do then, or most of what the function does read would be unknown.
  if (!variable && !suspect.are_loads_known) variable = {pointer->second, suspect.size};
  const auto may_fill_it = [&](const Callee& other) {
    // A copy's constructor comes just before the call.
    constexpr uint64_t kNearBytes = 64;
    return other.address != call.address && other.address != 0 &&
           other.return_address < call.return_address &&
           (!suspect.is_copy || call.return_address - other.return_address < kNearBytes) &&
           std::ranges::any_of(other.pointers,
                               [&](const auto& each) { return variable->holds(each.second); });
  };
  if (variable && std::ranges::any_of(caller.callees, may_fill_it)) return Bytes();
  Bytes unfilled = unread_by(use, bit);
  for (const RegisterUse::Access& store :
       variable && !suspect.is_copy ? caller.stores : call.stores)
    clear(unfilled, store, pointer->second);

  return unfilled;
}

}  // namespace

bool may_be_used(Module& module, const RegisterUse& use, Registers bit, int depth) {
  return ((use.read | use.spread) & bit) != 0 || may_be_handed_on(module, use, bit, depth);
}

void mark_unfilled(Module& module, uint64_t function, const RegisterUse& use, Layout& layout) {
  // A weak function may be replaced, so its callers assume nothing.
  if (std::ranges::any_of(module.symbols_at(function), is_weak)) return;
  std::map<size_t, Suspect> suspects;
  for (size_t i = 0; i < layout.parameters.size(); i++) {
    if (!may_point_to_local(layout.signature.parameters[i].type, layout.parameters[i])) continue;
    const Piece& address = layout.parameters[i].pieces.front();
    if (address.source != Piece::Source::kRegister) {
      // An address on the stack is not followed.
      if (layout.parameters[i].is_indirect && !calls_unknown_code(module, use)) forget(layout, i);
      continue;
    }
    const Registers bit = bit_of(address.where);
    const Type object = object_of(layout.signature.parameters[i].type, layout.parameters[i]);
    const bool are_loads_known = (use.spread & bit) == 0 && !may_be_handed_on(module, use, bit, 0);
    const bool is_unused = are_loads_known && (use.read & bit) == 0;
    if (is_unused || ((are_loads_known || object.is_record()) && !calls_unknown_code(module, use)))
      suspects[i] = {bit, object.size(), are_loads_known, layout.parameters[i].is_indirect};
  }
  if (suspects.empty()) return;
  // A copy is always a local variable, even where the caller's code is not understood.
  for (const auto& [index, suspect] : suspects) {
    if (!suspect.is_copy) continue;
    layout.parameters[index].unfilled = unread_by(use, suspect.bit);
    for (auto& [call, places] : layout.by_call) places[index] = layout.parameters[index];
  }
  std::map<uint64_t, RegisterUse> callers;
  for (const uint64_t after : module.references_to(function).return_addresses) {
    const std::span<const planner::Symbol> symbols = module.symbols_at(after - 1);
    if (symbols.empty()) continue;
    const auto [caller, is_new] = callers.try_emplace(symbols.back().entry.st_value);
    if (is_new) caller->second = module.use_from(caller->first);
    const std::vector<Callee>& calls = caller->second.callees;
    const auto call = std::ranges::find(calls, after, &Callee::return_address);
    if (call == calls.end()) continue;
    for (const auto& [index, suspect] : suspects) {
      if (const std::optional<Bytes> unfilled =
              unfilled_by(module, caller->second, *call, use, suspect))
        layout.by_call.try_emplace(after, layout.parameters).first->second[index].unfilled =
            unfilled;
    }
  }
}

}  // namespace ftrace::values
