#include "ftrace/patch/site_sources.h"

#include "ftrace/base/bytes.h"

namespace ftrace {

std::optional<Site> SledTable::at(size_t index) const {
  // Reading the code at each site would otherwise be the slowest part of start-up.
  constexpr size_t kAhead = 48;
  if (index + kAhead < size()) {
    __builtin_prefetch(reinterpret_cast<char*>(target_of(table_.first[index + kAhead].offset)));
  }
  const SledRecord& record = table_.first[index];
  if (record.kind < SledKind::kEntry || record.kind > SledKind::kLanding) return std::nullopt;
  const uintptr_t sled = target_of(record.offset);
  if (record.kind != SledKind::kEntry) return Site{sled, 0, record.kind, SledShape::kNop};
  const std::string_view before =
      head(image_.code_from(sled - kBranchMarkerBytes), kBranchMarkerBytes);
  return Site{sled, sled - branch_marker_bytes(before), record.kind, SledShape::kNop};
}

std::optional<Site> XrayTable::at(size_t index) const {
  const XrayRecord& record = table_.first[index];
  if (record.version != XrayRecord::kVersion) return std::nullopt;
  const uintptr_t sled = target_of(record.sled);
  const uintptr_t function = target_of(record.function);
  switch (record.kind) {
    case XrayRecord::kEntry:
    case XrayRecord::kEntryWithArguments:
      return Site{sled, function, SledKind::kEntry, SledShape::kXrayJump};
    case XrayRecord::kReturn:
      return Site{sled, function, SledKind::kReturn, SledShape::kXrayReturn};
    case XrayRecord::kTail:
      return Site{sled, function, SledKind::kTail,
                  branch_condition(image_.code_from(sled + kXraySledBytes)) >= 0
                      ? SledShape::kXrayBranch
                      : SledShape::kXrayJump};
  }
  return std::nullopt;
}

}  // namespace ftrace
