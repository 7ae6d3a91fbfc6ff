#include "ftrace/patch/discover.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"
#include "ftrace/base/text.h"
#include "ftrace/format/names/short_name.h"
#include "ftrace/format/recording.h"
#include "ftrace/patch/site_sources.h"
#include "ftrace/program/name_list.h"

namespace ftrace {
namespace {

constexpr uint32_t kNoSymbol = UINT32_MAX;
constexpr ptrdiff_t kLookAhead = 4;
constexpr size_t kAllNamesRoom = 64 << 10;

// A place in the code, and the index of a symbol that starts there.
using Place = Keyed;

// Among aliases, the name that a person would have written.
bool reads_better(const ElfSymbol& a, const ElfSymbol& b) {
  const auto is_reserved = [](const ElfSymbol& s) { return s.name[0] == '_' && s.name[1] == '_'; };
  if (is_reserved(a) != is_reserved(b)) return is_reserved(b);
  return a.is_global && !b.is_global;
}

// Most aliases are the two variants of one constructor or destructor, which need no demangling.
bool are_variants(std::string_view a, std::string_view b) {
  const size_t at = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  return has_prefix(a, "_Z") && at > 2 && at < std::min(a.size(), b.size()) &&
         (a[at - 1] == 'C' || a[at - 1] == 'D') && a[at] + b[at] == '1' + '2' &&
         (a[at + 1] == 'E' || a[at + 1] == 'I' || a[at + 1] == 'B') &&
         tail(a, at + 1) == tail(b, at + 1);
}

class Discoverer {
 public:
  Discoverer(std::span<const SiteSource* const> sources, Table<MarkRecord> marks,
             const SymbolTable& symbols, Arena& arena, Module& module, size_t given_functions = 0)
      : sources_(sources),
        marks_(marks),
        symbols_(symbols),
        arena_(arena),
        module_(module),
        starts_(symbols.size()),
        aliases_(symbols.size()),
        entries_(symbols.size() + count_sites() + given_functions) {}

  Discovery run(uint32_t& last_id) {
    result_.out_of_memory = !starts_ || !aliases_ || !entries_ || !list_symbols() ||
                            !list_entries() || !make_functions(last_id) || !list_sleds();
    if (result_.out_of_memory) module_.sleds = {};
    return result_;
  }

  Discovery name(const Scratch<Place>& functions, uint32_t& last_id) {
    result_.out_of_memory = !starts_ || !aliases_ || !entries_ || !list_symbols();
    if (result_.out_of_memory) return result_;
    for (const Place& function : functions) entries_.push({function.key, kNoSymbol});
    result_.out_of_memory = !make_functions(last_id);
    return result_;
  }

 private:
  ElfSymbol symbol(const Place& place) const { return *symbols_.at(place.value); }
  std::string_view code(uintptr_t address) const { return module_.image.code_from(address); }

  size_t count_sites() const {
    size_t count = 0;
    for (const SiteSource* source : sources_) count += source->size();
    return count;
  }

  template <typename Visit>
  void for_each_site(Visit visit) const {
    for (const SiteSource* source : sources_) {
      for (size_t i = 0, size = source->size(); i < size; i++) {
        if (const std::optional<Site> site = source->at(i)) visit(*site);
      }
    }
  }

  // mold gives an IFUNC's symbol the address of its PLT entry. If nothing calls it, it has none,
  // and gets that of entry number -1, whose offset has wrapped around at 32 bits.
  bool is_unused_ifunc(uintptr_t address) const { return !code(address - uint32_t{-8U}).empty(); }

  // One symbol for each address at which a function starts. On musl, the linker may give _fini the
  // size of the libc's own, which reaches past the end of the code.
  bool list_symbols() {
    for (size_t i = 0; i < symbols_.size(); i++) {
      const std::optional<ElfSymbol> found = symbols_.at(i);
      if (found && (!found->is_function || !found->is_defined)) continue;
      const uintptr_t address = found ? module_.image.bias() + found->address : 0;
      if (found && !code(address).empty() && found->size <= code(address).size()) {
        starts_.push({address, static_cast<uint32_t>(i)});
      } else if (!found || (found->size != 0 && !is_unused_ifunc(address) &&
                            std::string_view(found->name) != "_fini")) {
        result_.corrupt_symbols++;
      }
    }
    if (!sort_by_key(starts_)) return false;
    Place* kept = starts_.begin();
    for (const Place& place : starts_) {
      if (kept == starts_.begin() || kept[-1].key != place.key) {
        *kept++ = place;
      } else {
        const bool is_better = reads_better(symbol(place), symbol(kept[-1]));
        aliases_.push(is_better ? std::exchange(kept[-1], place) : place);
      }
    }
    starts_.shrink(kept);
    return true;
  }

  uintptr_t entry_sled_of(uintptr_t function) const {
    return function + branch_marker_bytes(code(function));
  }

  // A symbol that points into another function may find alignment padding, which has the bytes of
  // a sled. A call there would overwrite the red zone.
  bool is_trustworthy(const Place* place) const {
    const uintptr_t end = place->key + symbols_.size_at(place->value);
    return end >= entry_sled_of(place->key) + kSledBytes &&
           (place == starts_.begin() ||
            place[-1].key + symbols_.size_at(place[-1].value) <= place->key) &&
           (place + 1 == starts_.end() || end <= place[1].key) &&
           !module_.image.is_inside_function(place->key);
  }

  // Every function with an entry sled, once, by address. Those that a table lists get kNoSymbol.
  bool list_entries() {
    for_each_site([&](const Site& site) {
      if (site.kind == SledKind::kEntry && !code(site.function).empty() &&
          has_shape(code(site.address), site.shape)) {
        entries_.push({site.function, kNoSymbol});
      }
    });
    if (!sort_by_key(entries_)) return false;

    const Place* listed = entries_.begin();
    const Place* const listed_end = entries_.end();
    for (const Place& place : starts_) {
      while (listed != listed_end && listed->key < place.key) listed++;
      if (listed != listed_end && listed->key == place.key) continue;
      if (!has_shape(code(entry_sled_of(place.key)), SledShape::kNop)) continue;
      if (piece_of(symbol(place).name) == Piece::kCold) continue;
      if (is_trustworthy(&place)) {
        entries_.push(place);
      } else {
        result_.corrupt_symbols++;
      }
    }
    if (!sort_by_key(entries_)) return false;
    // A linker that folds identical functions leaves the records of each.
    entries_.shrink(std::unique(entries_.begin(), entries_.end(),
                                [](const Place& a, const Place& b) { return a.key == b.key; }));
    return true;
  }

  // The functions must come in order of address.
  void list_names(const ElfSymbol& first, NameList& names) {
    const uintptr_t address = module_.image.bias() + first.address;
    for (; next_alias_ != aliases_.end() && next_alias_->key <= address; next_alias_++) {
      const char* alias = symbol(*next_alias_).name;
      if (next_alias_->key != address || alias[0] == '\0' || are_variants(first.name, alias))
        continue;
      if (names.names().empty()) names.add_symbol(first);
      names.add_symbol(symbol(*next_alias_));
    }
  }

  // Each function that GCC has put in our table refers to records of its own, so no linker finds
  // two of them equal.
  bool linker_may_fold(const Place& entry) const {
    return entry.value != kNoSymbol || !has_shape(code(entry_sled_of(entry.key)), SledShape::kNop);
  }

  Function* make_function(const Place& entry, const std::optional<ElfSymbol>& named_by) {
    const uintptr_t address = entry.key;
    char name[kMaxNameBytes];
    char names_room[kAllNamesRoom];
    NameList names(names_room);
    size_t size = 0;
    const std::string_view mangled = named_by ? named_by->name : "";
    if (named_by && !mangled.empty()) {
      list_names(*named_by, names);
      // A true alias can be shown under the function's one name. But if different functions may
      // have been folded together, the name must list the others.
      if (!names.names().empty() && (names.has_static() || linker_may_fold(entry)))
        size = names.noted_name(name);
      if (size == 0) size = short_name(mangled, name);
    } else {
      Text text(name);
      if (file_name_.empty())
        file_name_ << Escaped{tail(module_.path, module_.path.rfind('/') + 1)};
      text << file_name_.view() << "+0x" << Hex{address - module_.image.bias()};
      size = text.view().size();
    }
    const size_t room = Function::name_room(size);
    char* memory = arena_.allocate(sizeof(Function) + room + names.stored_bytes());
    if (memory == nullptr) return nullptr;
    names.store(memory + sizeof(Function) + room);
    char* end = store_text(memory + sizeof(Function), {name, size});
    std::fill_n(end + 1, room - size - 1, ' ');

    auto* function = reinterpret_cast<Function*>(memory);
    function->address = address;
    function->module = &module_;
    function->name_bytes = size;
    function->all_names_bytes = names.stored_bytes();
    if (named_by) {
      const size_t suffixes = mangled.find('.');
      function->code_bytes = named_by->size <= UINT16_MAX ? named_by->size : 0;
      function->symbol_hash = hash_text(head(mangled, suffixes)) >> 24;
      function->is_part = suffixes != std::string_view::npos && piece_of(mangled) == Piece::kPart;
    }
    return function;
  }

  bool make_functions(uint32_t& last_id) {
    const size_t ids_left = recording::kMaxFunctionId - last_id;
    result_.out_of_ids = entries_.size() > ids_left;
    if (result_.out_of_ids) entries_.shrink(entries_.begin() + ids_left);
    auto** functions = arena_.allocate<Function*>(entries_.size());
    if (functions == nullptr) return false;
    size_t count = 0;
    const Place* after = starts_.begin();
    for (const Place& entry : entries_) {
      const Place* const before = after;
      while (after != starts_.end() && after->key <= entry.key) after++;
      if (after != before && starts_.end() - after > 2 * kLookAhead) {
        symbols_.prefetch(after[2 * kLookAhead].value);
        symbols_.prefetch_name(after[kLookAhead].value);
      }
      // The user's own -fpatchable-function-entry puts NOPs between the symbol and the sled.
      const bool named =
          after != starts_.begin() &&
          entry.key - after[-1].key < std::max<uint64_t>(symbols_.size_at(after[-1].value), 1);
      Function* function =
          make_function(entry, named ? symbols_.at(after[-1].value) : std::nullopt);
      if (function == nullptr) return false;
      function->id = ++last_id;
      functions[count++] = function;
    }
    module_.functions = {functions, count};
    return true;
  }

  // A sled whose bytes are not the expected ones, such as one under a breakpoint, is left alone.
  void add_sled(uintptr_t address, uint32_t owner, SledKind kind, SledShape shape) {
    if (!has_shape(code(address), shape)) return;
    module_.sleds = {module_.sleds.data(), module_.sleds.size() + 1};
    module_.sleds.back() = Sled{address, owner, kind, shape};
    if (shape != SledShape::kMarker) module_.hooks[owner].note(module_.sleds.back());
  }

  uint32_t index_of(const Function* function) const { return module_.index_of(*function); }

  // The function at `address`. Tables are mostly in order, so it is likely the one after `last`.
  const Function* function_after(const Function* last, uintptr_t address) const {
    const size_t next = last != nullptr ? index_of(last) + 1 : 0;
    const bool is_next =
        next < module_.functions.size() && module_.functions[next]->address == address;
    if (is_next) return module_.functions[next];
    // clang aligns its entry sled, so the function may begin a little earlier than that suggests.
    const Function* found = module_.function_up_to(address);
    return found != nullptr && address - found->address <= kSledBytes ? found : nullptr;
  }

  bool list_sleds() {
    Sled* sleds = arena_.allocate<Sled>(count_sites() + marks_.size() + entries_.size());
    module_.hooks = arena_.allocate<Hook>(module_.functions.size() + 1);
    if (sleds == nullptr || module_.hooks == nullptr) return false;
    module_.sleds = {sleds, 0};

    const Function* owner = nullptr;
    for_each_site([&](const Site& site) {
      if (site.function != 0) owner = function_after(owner, site.function);
      if (owner != nullptr) add_sled(site.address, index_of(owner), site.kind, site.shape);
    });
    for (const Place& entry : entries_) {
      if (entry.value == kNoSymbol) continue;
      add_sled(entry_sled_of(entry.key), &entry - entries_.begin(), SledKind::kEntry,
               SledShape::kNop);
    }
    for (const MarkRecord& record : marks_) {
      const uintptr_t sled = target_of(record.sled);
      if (code(target_of(record.target)).empty()) continue;
      add_sled(sled, target_of(record.target) - sled, {}, SledShape::kMarker);
    }
    return true;
  }

  std::span<const SiteSource* const> sources_;
  Table<MarkRecord> marks_;
  const SymbolTable& symbols_;
  Arena& arena_;
  Module& module_;
  Scratch<Place> starts_;
  Scratch<Place> aliases_;  // The other symbols at the addresses of `starts_`.
  const Place* next_alias_ = aliases_.begin();
  Scratch<Place> entries_;
  FixedText<kMaxNameBytes> file_name_;  // For the functions that have no symbol.
  Discovery result_ = {};
};

}  // namespace

const Function* Module::function_up_to(uintptr_t address) const {
  const auto after = std::ranges::upper_bound(functions, address, {}, &Function::address);
  return after != functions.begin() ? after[-1] : nullptr;
}

const Function* Module::function_at(uintptr_t address) const {
  const Function* found = function_up_to(address);
  return found != nullptr && found->address == address ? found : nullptr;
}

Discovery discover(const ModuleLink& link, const SymbolTable& symbols, Arena& arena,
                   uint32_t& last_id, Module& module) {
  const SledTable sleds(module.image, link.sleds);
  const XrayTable xray(module.image, link.xray);
  const SiteSource* const sources[] = {&sleds, &xray};
  return Discoverer(sources, link.marks, symbols, arena, module).run(last_id);
}

Discovery name_functions(const Scratch<Keyed>& starts, const SymbolTable& symbols, Arena& arena,
                         uint32_t& last_id, Module& module) {
  return Discoverer({}, {}, symbols, arena, module, starts.size()).name(starts, last_id);
}

}  // namespace ftrace
