#include "tool/planner/code.h"

#include <algorithm>

#include "tool/planner/refusal.h"

namespace ftrace::planner {
namespace {

// `frames` are in order, and may overlap.
bool has_frame(const std::vector<Frame>& frames, uint64_t start, uint64_t bytes) {
  const auto after = std::ranges::lower_bound(frames, start + bytes, {}, &Range::start);
  return after != frames.begin() && after[-1].end > start;
}

// Where the compiler wrote unwind tables, code with none is from elsewhere, and may do anything. V8
// copies its own to other addresses.
bool was_compiled_without_frames(const ElfModule& module, std::span<const Symbol> symbols,
                                 const std::vector<Frame>& frames) {
  const auto lacks_frame = [&](const Symbol& symbol) {
    return symbol.is_function() && !has_frame(frames, symbol.entry.st_value, 1);
  };
  const auto is_main = [](const Symbol& symbol) {
    return symbol.is_function() && symbol.name == "main";
  };
  const auto main = std::ranges::find_if(symbols, is_main);
  if (main != symbols.end()) return lacks_frame(*main);
  const std::vector<Symbol> exported = module.dynamic_symbols();
  return 2 * std::ranges::count_if(exported, lacks_frame) >
         std::ranges::count_if(exported, &Symbol::is_function);
}

// Frames for the functions that have a size but no FDE. With nothing known of their stack, each
// `ret` and each jump to another function is taken for an exit, as the ABI has it.
void add_frames_of_symbols(const ElfModule& module, std::span<const Symbol> symbols,
                           std::vector<Frame>& frames) {
  std::vector<Range> missing;
  for (const Symbol& symbol : symbols) {
    const uint64_t start = symbol.entry.st_value;
    const uint64_t bytes = symbol.entry.st_size;
    const Range* code = symbol.is_function() ? find_range(module.code(), start) : nullptr;
    if (code == nullptr || bytes == 0 || bytes > code->end - start) continue;
    if (!has_frame(frames, start, bytes))
      missing.push_back({static_cast<Address>(start), static_cast<Address>(start + bytes)});
  }
  std::ranges::sort(missing, {}, [](Range range) { return std::pair(range.start, ~range.end); });
  Address free_from = 0;
  for (const Range range : missing) {
    if (range.end > free_from)
      frames.push_back({range, false, true, true, {{range, true, 0, UnwindRow::kNoRules}}});
    free_from = std::max(free_from, range.end);
  }
  if (!missing.empty()) std::ranges::stable_sort(frames, {}, &Range::start);
}

}  // namespace

Code::Code(const ElfModule& module, std::span<const Symbol> symbols)
    : relocations(module.relocations()),
      module_(module),
      span_{module.code().front().start, module.code().back().end},
      marks_(span_.end - span_.start),
      work_left_(16 * module.file().size() + (1 << 16)) {
  for (const char* name : {".plt", ".plt.got", ".plt.sec", ".iplt"}) {
    const Section* section = module.section(name);
    const Range* range = section ? find_range(module.code(), section->header.sh_addr) : nullptr;
    if (range != nullptr) plts_.push_back(*range);
  }
  std::vector<Frame> frames = read_frames(module);
  list_pieces(symbols, frames);
  instructions.reserve(std::min(marks_.size(), module.file().size()) / 3);
  for (size_t i = 0; i < pieces.size(); i++) {
    decode_piece(pieces[i], frames[i], i + 1 < pieces.size() ? pieces[i + 1].start : span_.end);
    index_piece(pieces[i]);
  }
  std::ranges::sort(jumps, {}, [](Edge edge) { return uint64_t{edge.target} << 32 | edge.source; });

  piece_index_ = {pieces, span_};
  instruction_index_ = {instructions, span_};
}

// Leaves one frame for each piece.
void Code::list_pieces(std::span<const Symbol> symbols, std::vector<Frame>& frames) {
  if (was_compiled_without_frames(module_, symbols, frames))
    add_frames_of_symbols(module_, symbols, frames);
  std::vector<Frame> kept;
  for (Frame& frame : frames) {
    if (is_in_plt(frame.start)) continue;
    landing_pads.insert(landing_pads.end(), frame.landing_pads.begin(), frame.landing_pads.end());
    if (!pieces.empty() && frame.start < pieces.back().end) {
      Piece& earlier = pieces.back();
      // A linker that folds identical functions may leave the FDE of each.
      if (frame.start != earlier.start || frame.end != earlier.end || !frame.is_understood)
        earlier.problem = "overlaps another function";
      earlier.end = std::max(earlier.end, frame.end);
      continue;
    }
    Piece& piece = pieces.emplace_back(Piece{frame});
    piece.starts_as_function = frame.starts_as_function;
    if (!frame.is_understood) piece.problem = "has unwind information that cannot be read";
    if (frame.is_signal_frame) piece.problem = "returns from signal handlers";
    rows_.insert(rows_.end(), frame.rows.begin(), frame.rows.end());
    kept.push_back(std::move(frame));
  }
  frames = std::move(kept);
}

// Adds its instructions, or none if they do not fill it exactly.
bool Code::decode_range(Range range) {
  const size_t before = instructions.size();
  std::string_view bytes = head(module_.bytes_from(range.start), range.end - range.start);
  for (Address at = range.start; at < range.end;) {
    Instruction& instruction = instructions.emplace_back();
    if (!decode(bytes, at, instruction) || instruction.kind == Instruction::kImplausible) {
      instructions.resize(before);
      return false;
    }
    if (instruction.is_direct_jump()) mark(instruction.target, kJumpedTo);
    if (instructions.size() > before + 1 && (&instruction)[-1].is_call()) skip_filler(bytes);
    bytes.remove_prefix(instructions.back().end() - at);
    at = instructions.back().end();
  }
  return true;
}

// A call that never returns may be followed by a few stray bytes, as in the longjmp of glibc 2.41.
// Then a jump leads into the last instruction, which starts `bytes`. Both readings are kept whole,
// if they have only plain instructions and soon meet again.
void Code::skip_filler(std::string_view bytes) {
  constexpr Address kLongest = 32;
  Instruction filler = instructions.back();
  Address target = filler.address + 1;
  while (target < filler.end() && !has(target, kJumpedTo)) target++;
  if (target == filler.end() || filler.kind != Instruction::kPlain || bytes[0] == '\xf0') return;
  std::vector<Instruction> kept;
  for (Address jumped = target, fallen = filler.end(); jumped != fallen;) {
    Address& behind = jumped < fallen ? jumped : fallen;
    Instruction next;
    if (!decode(tail(head(bytes, kLongest), behind - filler.address), behind, next) ||
        next.kind != Instruction::kPlain) {
      return;
    }
    next.must_stay = true;
    if (&behind == &jumped) kept.push_back(next);
    behind = next.end();
  }
  instructions.back() = {};
  instructions.back().address = filler.address;
  instructions.back().size = target - filler.address;
  instructions.back().kind = Instruction::kTrap;
  instructions.insert(instructions.end(), kept.begin(), kept.end());
}

void Code::decode_piece(Piece& piece, const Frame& frame, Address next_start) {
  piece.first = piece.limit = instructions.size();
  if (piece.problem != nullptr) return;
  if (!decode_range(piece)) {
    piece.problem = "has bytes that are not instructions";
    return;
  }
  auto row = frame.rows.begin();
  for (Instruction& instruction : std::span(instructions).subspan(piece.first)) {
    while (row->end <= instruction.address) ++row;
    instruction.is_frameless = row->is_frameless;
  }
  // glibc ends the FDE of clone() just before its system call, and the function runs on.
  const Range rest = {piece.end,
                      std::min(next_start, find_range(module_.code(), piece.start)->end)};
  const size_t own = instructions.size();
  if (instructions.back().is_frameless && instructions.back().goes_on() &&
      module_.bytes_from(rest.start).starts_with("\x0f\x05") && rest.start < rest.end &&
      decode_range(rest)) {
    for (Instruction& added : std::span(instructions).subspan(own)) added.is_frameless = true;
    piece.end = rest.end;
  }
  piece.limit = instructions.size();
  for (const Address pad : frame.landing_pads) {
    if (!piece.contains(pad)) links.push_back({pad, piece.first});
  }
}

void Code::index_piece(Piece& piece) {
  for (Index i = piece.first; i < piece.limit; i++) {
    const Instruction& instruction = instructions[i];
    mark(instruction.address, kStart);
    if (instruction.is_direct_jump()) jumps.push_back({instruction.target, i});
    piece.uses_red_zone |= instruction.uses_red_zone;
    piece.has_indirect_jump |= instruction.kind == Instruction::kIndirectJump;
  }
}

UnwindRow Code::unwind_row_at(Address address) const {
  const UnwindRow* row = find_range(rows_, address);
  return row != nullptr ? *row : UnwindRow{};
}

bool Code::unwinds_alike(Address hop, Index from) const {
  const uint64_t rules = unwind_row_at(hop).rules;
  const uint64_t wanted = unwind_row_at(instructions[from].address).rules;
  return rules == wanted || (rules == UnwindRow::kAsAtEntry && instructions[from].is_frameless &&
                             wanted != UnwindRow::kNoRules);
}

std::span<const Edge> Code::jumps_to(Address target) const {
  if (!has(target, kJumpedTo)) return {};
  return {std::ranges::lower_bound(jumps, target, {}, &Edge::target),
          std::ranges::upper_bound(jumps, target, {}, &Edge::target)};
}

std::vector<Range> Code::gaps() const {
  std::vector<Range> found;
  auto piece = pieces.begin();
  for (const Range range : module_.code()) {
    Address from = range.start;
    for (; piece != pieces.end() && piece->start < range.end; ++piece) {
      if (from < piece->start) found.push_back({from, piece->start});
      if (piece->first == piece->limit) found.push_back(*piece);
      from = piece->end;
    }
    if (from < range.end) found.push_back({from, range.end});
  }
  return found;
}

bool Code::is_padding(Range gap) const {
  std::string_view bytes = head(module_.bytes_from(gap.start), gap.end - gap.start);
  Instruction instruction;
  while (!bytes.empty() && decode(bytes, gap.start, instruction) && instruction.is_padding())
    bytes.remove_prefix(instruction.size);
  return bytes.empty() && piece_at(gap.start) == nullptr;
}

void Code::spend(size_t steps) const {
  if (steps > work_left_) throw Refusal("has code that is too tangled to follow");
  work_left_ -= steps;
}

bool Code::is_in_plt(Address address) const {
  return std::ranges::any_of(plts_, [&](Range plt) { return plt.contains(address); });
}

Address Code::slot_of_stub(Address address) const {
  if (!plts_.empty() && !is_in_plt(address)) return 0;
  // mold puts the entry's number in a register first.
  constexpr int kLongestStub = 3;
  Instruction instruction;
  for (int i = 0; i < kLongestStub; i++, address = instruction.end()) {
    if (!decode(module_.bytes_from(address), address, instruction)) break;
    if (instruction.kind == Instruction::kIndirectJump && instruction.is_relative())
      return instruction.target;
    if (instruction.kind != Instruction::kBranchMarker && plts_.empty()) break;
  }
  return 0;
}

const Relocation* Code::relocation_at(uint64_t place) const {
  const auto found = std::ranges::lower_bound(relocations, place, {}, &Relocation::place);
  return found != relocations.end() && found->place == place ? &*found : nullptr;
}

// Follows the path on which no conditional branch is taken.
Liveness Code::flags_before(Index index) const {
  constexpr int kLongestPath = 48;
  uint8_t unwritten = kAllFlags;
  for (int step = 0; step < kLongestPath && index != kNoIndex; step++) {
    const Instruction& instruction = instructions[index];
    if (instruction.kind == Instruction::kJump) {
      index = index_at(instruction.target);
      continue;
    }
    if (!instruction.goes_on() || instruction.kind == Instruction::kSystemCall)
      return Liveness::kDead;
    if ((instruction.reads_flags & unwritten) != 0) return Liveness::kLive;
    unwritten &= ~instruction.writes_flags;
    if (unwritten == 0) return Liveness::kDead;
    const bool is_last =
        index + 1 == instructions.size() || instructions[index + 1].address != instruction.end();
    index = is_last ? kNoIndex : index + 1;
  }
  return Liveness::kUnknown;
}

}  // namespace ftrace::planner
