#include "tool/values/layout.h"

#include <algorithm>

#include "tool/values/agreement.h"
#include "tool/values/call_sites.h"
#include "tool/values/dies.h"
#include "tool/values/filling.h"
#include "tool/values/folding.h"
#include "tool/values/language.h"
#include "tool/values/locations.h"
#include "tool/values/omitted.h"

namespace ftrace::values {
namespace {

using Family = Compiler::Family;
using Source = Piece::Source;

// How far a result is followed through callers that only return it, and through callees.
constexpr int kMaxDepth = 6;

// How much of the calling convention holds for a function.
enum class Trust {
  kNone,
  kUsedArguments,  // clang's callers pass nothing for a parameter that the function does not use.
  kAll,
};

// LTO makes a symbol local, and of the default visibility, before it changes the function.
bool is_visible_to_other_objects(const planner::Symbol& symbol) {
  return ELF64_ST_BIND(symbol.entry.st_info) != STB_LOCAL ||
         ELF64_ST_VISIBILITY(symbol.entry.st_other) != STV_DEFAULT;
}

std::span<const uint64_t> first_few(const std::vector<uint64_t>& places) {
  return {places.data(), std::min(places.size(), References::kFew)};
}

}  // namespace

class Layouts::Judge {
 public:
  Judge(Layouts& layouts, uint64_t address, Dwarf_Die function, Signature signature)
      : layouts_(layouts),
        module_(layouts.module_),
        address_(address),
        function_(function),
        symbols_(module_.symbols_at(address)),
        use_(module_.use_from(address)),
        convention_(convention_of(signature)),
        layout_{.signature = std::move(signature), .parameters = {}, .result = {}, .spare = {}} {
    constexpr uint16_t kJumpOverSled = 0x09eb;
    const bool has_sled = module_.elf().read<uint16_t>(address) == kJumpOverSled;
    const Entry entry = {function, address, compiler(), use_, nullptr, has_sled ? address + 11 : 0};
    for (const Parameter& parameter : parameters()) {
      locations_.push_back(location_of(parameter, entry));
      mentioned_ |= locations_.back().mentioned;
    }
    is_unoptimised_ = is_clang() && looks_unoptimised();
    if (is_unoptimised_ && has_usual_convention()) restore_omitted();
  }

  Layout decide() {
    const bool is_usual = has_usual_convention();
    const bool is_consistent =
        is_usual && agrees_with_convention() && !(is_gcc() && reads_unexpected_pointer());
    const Trust declared = is_usual ? trust_by_declaration() : Trust::kNone;
    const Trust trust = !is_consistent                                      ? Trust::kNone
                        : declared == Trust::kNone && uses_every_argument() ? Trust::kAll
                                                                            : declared;
    for (size_t i = 0; i < locations_.size(); i++) layout_.parameters.push_back(place_of(i, trust));
    if (trust == Trust::kNone) {
      drop_disordered(layout_.parameters);
      if (is_clang()) drop_borrowed(declared != Trust::kNone);
    } else if (convention_.parameters.size() == locations_.size()) {
      layout_.spare = convention_.spare;
    }
    for (size_t i = 0; i < locations_.size(); i++) {
      if (may_be_unfilled(parameters()[i].type, layout_.parameters[i])) layout_.parameters[i] = {};
    }
    // GCC does not mark ms_abi, which shows only as a departure from the usual convention.
    const bool is_foreign = is_gcc() && declared == Trust::kAll && !is_consistent;
    if (is_usual && !is_foreign && convention_.result &&
        (declared != Trust::kNone || keeps_result(*convention_.result))) {
      layout_.result = *convention_.result;
    }
    if (is_gcc() && declared == Trust::kNone && symbols_.size() == 1) add_places_by_call();
    allow_for_folding(module_, function_, symbols_,
                      (trust == Trust::kAll && declared == Trust::kAll) ||
                          (is_clang() && declared != Trust::kNone),
                      layout_);
    return std::move(layout_);
  }

 private:
  const Compiler& compiler() const { return layout_.signature.compiler; }
  bool is_gcc() const { return compiler().family == Family::kGcc; }
  bool is_clang() const { return compiler().family == Family::kClang; }
  const std::vector<Parameter>& parameters() const { return layout_.signature.parameters; }
  uint64_t calling_convention() const {
    return number_of(function_, DW_AT_calling_convention).value_or(DW_CC_normal);
  }

  bool has_usual_convention() const {
    return compiler().family != Family::kOther && calling_convention() <= DW_CC_nocall;
  }

  bool agrees_with_convention() const {
    for (size_t i = 0; i < convention_.parameters.size(); i++) {
      if (!agrees(locations_[i].place, convention_.parameters[i])) return false;
    }
    return true;
  }

  bool looks_unoptimised() const {
    return !lists_its_calls(function_) && frame_base_of(function_) == DW_OP_reg6 &&
           std::ranges::all_of(locations_, [](const Location& location) {
             return location.exists && !location.is_in_register;
           });
  }

  // At -O0, clang leaves out of DWARF an unused object that comes by its address. It reads every
  // other argument's register.
  void restore_omitted() {
    std::vector<Parameter>& all = layout_.signature.parameters;
    for (size_t i = 0; i < convention_.parameters.size(); i++) {
      const Place& place = convention_.parameters[i];
      const auto is_unread = [&](const Piece& piece) {
        return !is_read(piece) &&
               (piece.source == Source::kStack
                    ? all[i].type.size() <= 8 && locations_[i].place.pieces.empty()
                    : !is_xmm(piece.where));
      };
      if (all[i].is_omitted || place.is_indirect || std::ranges::none_of(place.pieces, is_unread))
        continue;
      Parameter omitted;
      omitted.is_omitted = true;
      all.insert(all.begin() + i, omitted);
      locations_.emplace(locations_.begin() + i);
      convention_ = convention_of(layout_.signature);
      if (all.size() > kMaxPosition) break;
    }
    name_the_unnamed(all);
    doubt_positions(all, convention_.parameters, text_of(function_, DW_AT_linkage_name));
  }

  // Only a caller that names the function can know what it does not use.
  bool is_called_directly() const {
    const References& references = module_.references_to(address_);
    const bool may_use_plt = module_.elf().segment(PT_INTERP) == nullptr &&
                             !module_.elf().has_fixed_addresses() &&
                             std::ranges::any_of(symbols_, is_visible_to_other_objects);
    return may_use_plt || !references.return_addresses.empty() || !references.jumps.empty() ||
           !possible_short_jumps(module_, address_).empty();
  }

  // A caller that knows that an object is not looked at may pass its address without filling it in.
  bool may_be_unfilled(const Type& type, const Place& place) const {
    if (place.pieces.empty() || (!place.is_indirect && !type.is(Type::Kind::kReference)))
      return false;
    const Piece& piece = place.pieces.front();
    const bool is_used = piece.source == Source::kRegister
                             ? may_be_used(module_, use_, bit_of(piece.where))
                             : !piece.is_fixed() && is_read(piece);
    return !is_used && !is_unoptimised_ && !compiler().is_at_o0 &&
           (!is_gcc() || std::ranges::none_of(symbols_, is_weak)) && is_called_directly();
  }

  // In a class with a virtual base, it may not be given the parameters that it declares.
  bool is_inheriting_base_constructor() const {
    return std::ranges::count(parameters(), "__vtt_parm", &Parameter::name) != 0 &&
           std::ranges::any_of(symbols_, [](const planner::Symbol& symbol) {
             return symbol.name.find("CI2") != std::string_view::npos;
           });
  }

  // Whether it reads an integer register that no parameter has. Then it returns its struct through
  // a hidden pointer, whatever the types suggest.
  bool reads_unexpected_pointer() const {
    if (!layout_.signature.result.is_record() || layout_.signature.is_variadic ||
        !convention_.result || convention_.result->is_indirect ||
        convention_.parameters.size() != locations_.size()) {
      return false;
    }
    const auto unassigned = std::span(kIntegerRegisters).subspan(convention_.spare.integer);
    return std::ranges::any_of(unassigned,
                               [&](uint8_t name) { return (use_.read & bit_of(name)) != 0; });
  }

  // GCC renames a function that it changes. clang does not, and changes any whose every use it
  // sees.
  Trust trust_by_declaration() const {
    const bool may_be_copy = symbols_.empty() ? has(function_, DW_AT_abstract_origin)
                                              : std::ranges::any_of(symbols_, is_copy);
    if (may_be_copy || is_inheriting_base_constructor() || calling_convention() == DW_CC_nocall)
      return Trust::kNone;
    if (is_gcc() || is_unoptimised_) return Trust::kAll;
    if (symbols_.empty()) return Trust::kNone;
    if (std::ranges::all_of(symbols_, is_weak)) return Trust::kAll;
    const bool is_open = std::ranges::any_of(symbols_, is_visible_to_other_objects) ||
                         module_.references_to(address_).is_address_taken;
    return !is_open ? Trust::kNone : is_called_directly() ? Trust::kUsedArguments : Trust::kAll;
  }

  bool is_read(const Piece& piece) const {
    if (piece.source == Source::kRegister)
      return ((use_.read | mentioned_) & bit_of(piece.where)) != 0;
    const auto read = use_.stack_reads.lower_bound(piece.where);
    return read != use_.stack_reads.end() && *read - piece.where < piece.size;
  }

  // If the code reads every place that the convention assigns, clang has dropped no argument. It
  // may have replaced a pointer by what that points to, but then the pointer has no location.
  bool uses_every_argument() const {
    Registers assigned = bit_of(value_plan::kRax);
    for (const Place& place : convention_.parameters) assigned |= registers_of(place);
    if (convention_.result && convention_.result->is_indirect) assigned |= bit_of(value_plan::kRdi);
    if (is_gcc() || calling_convention() == DW_CC_nocall ||
        convention_.parameters.size() != locations_.size() ||
        (!layout_.signature.is_variadic && (use_.read & ~assigned) != 0)) {
      return false;
    }
    for (size_t i = 0; i < locations_.size(); i++) {
      const Location& location = locations_[i];
      const Place& place = convention_.parameters[i];
      const Type& type = parameters()[i].type;
      const bool is_address = place.is_indirect || type.is(Type::Kind::kPointer) ||
                              type.is(Type::Kind::kReference) || type.size() > 16;
      const bool is_located = location.mentioned != 0 || location.is_in_frame ||
                              (location.exists && registers_of(place) == 0);
      if ((is_address && !is_located) ||
          !std::ranges::all_of(place.pieces, [&](const Piece& piece) { return is_read(piece); })) {
        return false;
      }
    }
    return true;
  }

  Place place_of(size_t index, Trust trust) const {
    const Location& location = locations_[index];
    if (trust == Trust::kNone || index >= convention_.parameters.size()) {
      Place place = location.place;
      // clang need not fill in what is not read, and where the stack holds an object's address, its
      // DWARF gives that as the object itself.
      const bool is_doubtful = !is_gcc() && parameters()[index].type.is_record() &&
                               !is_passed_by_value(parameters()[index].type);
      // GCC may give a struct's fields the offsets that they have after a late prologue.
      const bool needs_read = !is_gcc() || place.pieces.size() > 1;
      std::erase_if(place.pieces, [&](const Piece& piece) {
        return needs_read && piece.source == Source::kStack && (is_doubtful || !is_read(piece));
      });
      return place;
    }
    Place place = convention_.parameters[index];
    if (trust == Trust::kAll) return place;
    std::erase_if(place.pieces, [&](const Piece& piece) { return !is_read(piece); });
    return place;
  }

  // After `b = a`, clang gives b the register of a. If a lives in the frame, its own place does not
  // contradict that. But b cannot have the first free register, nor depart from a fixed convention.
  void drop_borrowed(bool has_fixed_convention) {
    uint64_t first_free[] = {value_plan::kRdi, xmm(0)};
    for (size_t i = 0; i < convention_.parameters.size(); i++) {
      Place& place = layout_.parameters[i];
      const Place& usual = convention_.parameters[i];
      bool is_borrowed = has_fixed_convention && !agrees(place, usual);
      const bool is_unplaced = place.pieces.empty() && locations_[i].is_in_frame;
      for (const Piece& piece : (is_unplaced ? usual : place).pieces) {
        if (piece.source != Source::kRegister) continue;
        uint64_t& free = first_free[is_xmm(piece.where) ? 1 : 0];
        is_borrowed |= !is_unplaced && piece.where < free;
        free = is_unplaced ? free + (is_xmm(piece.where) ? 2 : 1) : std::max(free, piece.where + 1);
      }
      if (is_borrowed) place = {};
    }
  }

  // GCC's callers keep their own values in the registers that they know a callee leaves alone.
  Registers written_by(uint64_t address, int depth) const {
    const RegisterUse use = module_.use_from(address);
    Registers written = use.written;
    constexpr size_t kMostCallees = 3;
    for (size_t i = 0; i < std::min(use.callees.size(), kMostCallees) && depth < 3; i++)
      written |= written_by(use.callees[i].address, depth + 1);
    return written;
  }

  Registers result_of_function_at(uint64_t address) const {
    const std::span<const planner::Symbol> symbols = module_.symbols_at(address);
    const Layout* layout =
        symbols.empty() ? nullptr : layouts_.judged(symbols.back().entry.st_value);
    return layout != nullptr ? registers_of(layout->result) : 0;
  }

  // An optimiser drops a result that no caller uses. Since version 15 clang marks that, but not
  // that a function has stopped returning its hidden pointer.
  bool keeps_result(const Place& place) const {
    const Registers needed = registers_of(place);
    if (needed == 0) return true;
    if (!is_gcc() && compiler().version >= 15 && !place.is_indirect &&
        calling_convention() == DW_CC_normal && std::ranges::none_of(symbols_, is_copy)) {
      return true;
    }
    if (is_gcc() && (needed & ~written_by(address_, 0)) != 0) return false;
    const References& references = module_.references_to(address_);
    Registers used = 0;
    for (const uint64_t after : first_few(references.return_addresses)) {
      const RegisterUse use = module_.use_from(after);
      used |= use.read;
      if ((needed & ~used & use.returned) != 0) used |= use.returned & result_of_function_at(after);
      if ((needed & ~used) == 0) return true;
    }
    return std::ranges::any_of(first_few(references.jumps), [&](uint64_t jump) {
      return (needed & ~used & ~result_of_function_at(jump)) == 0;
    });
  }

  void add_places_by_call() {
    if (std::ranges::none_of(locations_, &Location::depends_on_call)) return;
    for (const CallSite& call : all_calls_of(module_, address_)) {
      std::vector<Place>& places = layout_.by_call[call.return_address] = layout_.parameters;
      for (size_t i = 0; i < places.size(); i++) {
        // What a reference refers to may never have been filled in.
        if (locations_[i].depends_on_call && !parameters()[i].type.is(Type::Kind::kReference) &&
            !parameters()[i].type.is_record())
          places[i] =
              location_of(parameters()[i], {function_, address_, compiler(), use_, &call}).place;
      }
    }
  }

  Layouts& layouts_;
  Module& module_;
  const uint64_t address_;
  const Dwarf_Die function_;
  const std::span<const planner::Symbol> symbols_;
  const RegisterUse use_;
  Convention convention_;
  Layout layout_;
  std::vector<Location> locations_;
  Registers mentioned_ = 0;
  bool is_unoptimised_ = false;  // It is only set for clang.
};

Layout conventional_layout(Signature signature) {
  Convention convention = convention_of(signature);
  const bool is_whole = convention.parameters.size() == signature.parameters.size();
  convention.parameters.resize(signature.parameters.size());
  return {std::move(signature),
          std::move(convention.parameters),
          convention.result.value_or(Place()),
          {},
          is_whole ? std::optional(convention.spare) : std::nullopt};
}

Layouts::Layouts(Module& module)
    : module_(module),
      filling_(std::make_unique<Filling>(module, [this](uint64_t at) { return judged(at); })) {}

Layouts::~Layouts() = default;

std::optional<Layout> Layouts::of(uint64_t address) {
  const Layout* known = judged(address);
  if (known == nullptr) return {};
  Layout layout = *known;
  filling_->mark(address, layout);
  return layout;
}

const Layout* Layouts::judged(uint64_t address) {
  if (depth_ > kMaxDepth) return nullptr;
  // While it is being judged, a function that calls itself finds it empty.
  const auto [known, is_new] = known_.try_emplace(address);
  const std::optional<Dwarf_Die> function = is_new ? module_.entry_of(address) : std::nullopt;
  if (std::optional<Signature> signature =
          function ? read_signature(*function, *module_.definitions()) : std::nullopt) {
    depth_++;
    known->second = Judge(*this, address, *function, std::move(*signature)).decide();
    depth_--;
  }
  return known->second ? &*known->second : nullptr;
}

}  // namespace ftrace::values
