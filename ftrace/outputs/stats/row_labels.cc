#include "ftrace/outputs/stats/row_labels.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"

namespace ftrace {
namespace {

// What may tell functions apart, the most helpful first.
enum Clue { kSignature, kPlace, kSymbol, kId, kClues };

void write_label(const Trace& trace, const RowLabel& label, Clue clue, Text& out) {
  static constexpr Identity kUnknown = {};
  const Identity* known = trace.probes.of(*label.function).identity;
  const Identity& identity = known != nullptr ? *known : kUnknown;
  char name[kMaxNameBytes];
  if (clue == kSignature) {
    out << full_name_of(*label.function, identity.symbol, name);
  } else if (clue == kId) {
    out << label.text << " [" << label.function->id << "]";
  } else {
    out << label.text << " [" << Escaped{clue == kPlace ? identity.place : identity.symbol} << "]";
  }
}

// Gives the clue to a group of rows that read the same, unless they would still all do so.
void add_clue(const Trace& trace, std::span<const Keyed> group, Clue clue, Arena& arena) {
  FixedText<kMaxNameBytes> text;
  const auto write = [&](const Keyed& item) {
    write_label(trace, *reinterpret_cast<RowLabel*>(item.value), clue, text.clear());
    return hash_text(text.view());
  };
  const uint64_t first = write(group.front());
  bool helps = false;
  for (const Keyed& item : group) helps = helps || write(item) != first;
  for (const Keyed& item : helps ? group : group.first(0)) {
    write(item);
    char* copy = arena.allocate(text.view().size());
    if (copy != nullptr)
      reinterpret_cast<RowLabel*>(item.value)->text = {copy, store_text(copy, text.view())};
  }
}

}  // namespace

void choose_labels(const Trace& trace, std::span<RowLabel> labels, Arena& arena) {
  for (RowLabel& label : labels) label.text = trace.name_of(*label.function);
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
