#include "ftrace/outputs/stats/row_labels.h"

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"
#include "ftrace/format/names/demangle.h"

namespace ftrace {
namespace {

// What may tell functions apart, the most helpful first.
enum Clue { kSignature, kVariant, kPlace, kAddress, kClues };

RowLabel& label_of(const Keyed& item) { return *reinterpret_cast<RowLabel*>(item.value); }

const Identity& identity_of(const Trace& trace, const RowLabel& label) {
  static constexpr Identity kUnknown = {};
  const Identity* known = trace.probes.of(*label.function).identity;
  return known != nullptr ? *known : kUnknown;
}

// The symbols of the variants of a destructor or constructor differ only in the digit after a D or
// a C.
std::string_view variant_of(const Trace& trace, const Identity& identity,
                            std::span<const Keyed> group) {
  const std::string_view symbol = identity.symbol;
  for (const Keyed& item : group) {
    const auto at = std::ranges::mismatch(symbol, identity_of(trace, label_of(item)).symbol).in1;
    if (at == symbol.end() || at == symbol.begin() || (at[-1] != 'C' && at[-1] != 'D')) continue;
    if (*at == '0') return "deleting";
    if (*at == '1' || *at == '2') return *at == '1' || identity.is_complete ? "complete" : "base";
  }
  return {};
}

void write_label(const Trace& trace, const RowLabel& label, std::span<const Keyed> group, Clue clue,
                 Text& out) {
  const Identity& identity = identity_of(trace, label);
  if (clue == kSignature) {
    char name[kMaxNameBytes];
    if (NameBuffer lambda;
        label.is_of_lambda && append_invoked_lambda(identity.symbol, lambda, true)) {
      out << Escaped{lambda.since(0)};
    } else {
      out << full_name_of(*label.function, identity.symbol, name);
    }
    return;
  }
  out << label.text;
  const std::string_view words = clue == kVariant ? variant_of(trace, identity, group)
                                 : clue == kPlace ? identity.place
                                                  : identity.module;
  if (words.empty()) return;
  out << " [" << Escaped{words};
  if (clue == kAddress) out << "+0x" << Hex{identity.address};
  out << "]";
}

void set_text(RowLabel& label, std::string_view text, Arena& arena) {
  if (char* copy = arena.allocate(text.size())) label.text = {copy, store_text(copy, text)};
}

// Gives the clue to a group of rows that read the same, unless they would still all do so.
void add_clue(const Trace& trace, std::span<const Keyed> group, Clue clue, Arena& arena) {
  FixedText<kMaxNameBytes> text;
  const auto write = [&](const Keyed& item) {
    // A function has at most three variants.
    write_label(trace, label_of(item), group.first(std::min<size_t>(group.size(), 3)), clue,
                text.clear());
    return hash_text(text.view());
  };
  const uint64_t first = write(group.front());
  bool helps = false;
  for (const Keyed& item : group) helps = helps || write(item) != first;
  for (const Keyed& item : helps ? group : group.first(0)) {
    write(item);
    set_text(label_of(item), text.view(), arena);
  }
}

// If a std::function's or std::thread's invoker has a row and its lambda has none, the lambda was
// inlined into it. The row is then named after the lambda.
void name_inlined_lambdas(const Trace& trace, std::span<RowLabel> labels, Arena& arena) {
  Scratch<Keyed> names(labels.size());
  if (!names) return;
  for (const RowLabel& label : labels) names.push({hash_text(label.function->name()), 0});
  sort_by_key(names);
  for (RowLabel& label : labels) {
    NameBuffer lambda;
    if (!append_invoked_lambda(identity_of(trace, label).symbol, lambda)) continue;
    char name[kMaxNameBytes];
    label.is_of_lambda = !has_key(names, hash_text(lambda.since(0)));
    if (label.is_of_lambda) set_text(label, {name, escape_text(lambda.since(0), name)}, arena);
  }
}

}  // namespace

void choose_labels(const Trace& trace, std::span<RowLabel> labels, Arena& arena) {
  for (RowLabel& label : labels) {
    label.text = trace.name_of(*label.function);
    if (label.text == label.function->name()) label.text = label.function->noted_name();
  }
  name_inlined_lambdas(trace, labels, arena);
  for (int clue = 0; clue < kClues; clue++) {
    Scratch<Keyed> by_text(labels.size());
    if (!by_text) return;
    for (RowLabel& label : labels) by_text.push({hash_text(label.text), address_of(&label)});
    sort_by_key(by_text);
    for (const Keyed *first = by_text.begin(), *end = first; first != by_text.end(); first = end) {
      while (end != by_text.end() && end->key == first->key) end++;
      if (end - first > 1) add_clue(trace, {first, end}, static_cast<Clue>(clue), arena);
    }
  }
}

}  // namespace ftrace
