#include "tool/planner/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <map>

#include "tool/planner/byte_reader.h"
#include "tool/planner/refusal.h"

namespace ftrace::planner {
namespace {

constexpr uint64_t kStackPointer = 7;
constexpr uint64_t kReturnAddress = 16;
constexpr uint64_t kNoRegister = UINT64_MAX;
constexpr size_t kMostRemembered = 1024;

uint64_t mix(uint64_t state, uint64_t word) {
  state = (state * 0x9e3779b97f4a7c15 ^ word) * 0x9e3779b97f4a7c15;
  return state ^ state >> 29;
}

uint64_t rule_of_offset(uint64_t offset) { return mix(DW_CFA_offset, offset); }

// A row of the unwind table, as far as the planner needs it.
struct Row {
  uint64_t cfa_register = kNoRegister;
  uint64_t cfa_offset = 0;
  // A hash of each register's rule, or 0 if it has not been saved. The last is for all the others.
  uint64_t rules[kReturnAddress + 2] = {};

  bool is_frameless() const { return cfa_register == kStackPointer && cfa_offset == 8; }
  bool has_return_address_on_top() const { return rules[kReturnAddress] == rule_of_offset(-8); }

  uint32_t hash_of_cfa() const { return mix(cfa_register, cfa_offset); }

  uint64_t hash(uint64_t lsda) const {
    uint64_t saved = 0;
    for (size_t i = 0; i < std::size(rules); i++) {
      if (i != kReturnAddress && rules[i] != 0) saved = mix(mix(saved, i + 1), rules[i]);
    }
    if (is_frameless() && has_return_address_on_top() && saved == 0) return UnwindRow::kAsAtEntry;
    // No exception lands in a function that has no frame.
    const uint64_t cfa = mix(mix(cfa_register, cfa_offset), is_frameless() ? 0 : lsda);
    return mix(mix(saved, rules[kReturnAddress]), cfa) | 2;
  }
};

struct Cie {
  uint64_t code_factor;
  uint64_t data_factor;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  uint8_t address_encoding = DW_EH_PE_absptr;
  uint8_t lsda_encoding = DW_EH_PE_omit;
  Row first_row = {};
};

// Runs call frame instructions.
class RowMachine {
 public:
  RowMachine(const Cie& cie, ByteReader& input) : cie_(cie), input_(input), row_(cie.first_row) {}

  const Row& row() const { return row_; }

  // Runs until the row is whole. Returns how many bytes it covers, or nothing for the last.
  std::optional<uint64_t> next_row() {
    while (!input_.is_done()) {
      if (const uint64_t advance = step()) return advance * cie_.code_factor;
    }
    return std::nullopt;
  }

 private:
  static size_t index_of(uint64_t column) { return std::min(column, kReturnAddress + 1); }
  void set_rule(uint64_t column, uint64_t rule) { row_.rules[index_of(column)] = rule; }
  void set_offset(uint64_t column, uint64_t factored) {
    set_rule(column, rule_of_offset(factored * cie_.data_factor));
  }
  void restore(uint64_t column) { set_rule(column, cie_.first_row.rules[index_of(column)]); }

  // Returns how far the instruction advances.
  uint64_t step() {
    const auto operation = input_.fixed<uint8_t>();
    const uint8_t low = operation & 0x3f;
    switch (operation > 0x3f ? operation & 0xc0 : operation) {
      case DW_CFA_advance_loc:
        return low;
      case DW_CFA_advance_loc1:
        return input_.fixed<uint8_t>();
      case DW_CFA_advance_loc2:
        return input_.fixed<uint16_t>();
      case DW_CFA_advance_loc4:
        return input_.fixed<uint32_t>();
      case DW_CFA_offset:
        set_offset(low, input_.unsigned_number());
        break;
      case DW_CFA_restore:
        restore(low);
        break;
      case DW_CFA_remember_state:
        remembered_.push_back(row_);
        if (remembered_.size() > kMostRemembered) input_.fail();
        break;
      case DW_CFA_restore_state:
        if (remembered_.empty()) {
          input_.fail();
          break;
        }
        row_ = remembered_.back();
        remembered_.pop_back();
        break;
      case DW_CFA_def_cfa_offset:
        row_.cfa_offset = input_.unsigned_number();
        break;
      case DW_CFA_def_cfa_offset_sf:
        row_.cfa_offset = input_.signed_number() * cie_.data_factor;
        break;
      case DW_CFA_def_cfa_expression:
        row_.cfa_register = kNoRegister;
        row_.cfa_offset = hash_text(input_.take(input_.unsigned_number()));
        break;
      case DW_CFA_GNU_args_size:
        input_.unsigned_number();
        break;
      case DW_CFA_nop:
        break;
      default:
        step_for_register(operation, input_.unsigned_number());
    }
    return 0;
  }

  void step_for_register(uint8_t operation, uint64_t column) {
    switch (operation) {
      case DW_CFA_def_cfa:
        row_.cfa_offset = input_.unsigned_number();
        [[fallthrough]];
      case DW_CFA_def_cfa_register:
        row_.cfa_register = column;
        break;
      case DW_CFA_def_cfa_sf:
        row_.cfa_register = column;
        row_.cfa_offset = input_.signed_number() * cie_.data_factor;
        break;
      case DW_CFA_offset_extended:
        return set_offset(column, input_.unsigned_number());
      case DW_CFA_offset_extended_sf:
        return set_offset(column, input_.signed_number());
      case DW_CFA_restore_extended:
        return restore(column);
      case DW_CFA_register:
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf:
        return set_rule(column, mix(operation, input_.unsigned_number()));
      case DW_CFA_undefined:
        return set_rule(column, operation);
      case DW_CFA_same_value:
        return set_rule(column, 0);
      case DW_CFA_expression:
      case DW_CFA_val_expression:
        return set_rule(column, mix(operation, hash_text(input_.take(input_.unsigned_number()))));
      default:
        input_.fail();
    }
  }

  const Cie& cie_;
  ByteReader& input_;
  Row row_;
  std::vector<Row> remembered_;
};

class FrameReader {
 public:
  FrameReader(const ElfModule& module, uint64_t address, std::string_view table)
      : module_(module), address_(address), table_(table), lsda_budget_(module.file().size()) {}

  std::vector<Frame> run(bool knows_size) {
    Elf_Data data = {};
    data.d_buf = const_cast<char*>(table_.data());
    data.d_size = table_.size();
    std::vector<Frame> frames;
    Dwarf_Off next = 0;
    for (Dwarf_Off offset = 0; offset < table_.size(); offset = next) {
      Dwarf_CFI_Entry entry;
      const int result =
          dwarf_next_cfi(module_.header().e_ident, &data, true, offset, &next, &entry);
      if (result < 0 && knows_size) refuse_malformed("its unwind table cannot be read");
      if (result != 0 || next <= offset) break;
      if (dwarf_cfi_cie_p(&entry)) {
        if (const std::optional<Cie> cie = read_cie(entry.cie)) cies_.emplace(offset, *cie);
      } else if (const auto cie = cies_.find(entry.fde.CIE_pointer); cie != cies_.end()) {
        if (auto frame = read_fde(cie->second, entry.fde)) frames.push_back(std::move(*frame));
      }
    }
    std::ranges::stable_sort(frames, {}, &Range::start);
    return frames;
  }

 private:
  ByteReader reader(const uint8_t* start, const uint8_t* end) const {
    const size_t offset = reinterpret_cast<const char*>(start) - table_.data();
    return {head(tail(table_, offset), end - start), address_ + offset};
  }

  std::optional<Cie> read_cie(const Dwarf_CIE& entry) const {
    Cie cie = {entry.code_alignment_factor, static_cast<uint64_t>(entry.data_alignment_factor)};
    const std::string_view letters = entry.augmentation;
    cie.has_augmentation_data = letters.starts_with('z');
    if (!letters.empty() && !cie.has_augmentation_data) return std::nullopt;
    ByteReader data =
        reader(entry.augmentation_data, entry.augmentation_data + entry.augmentation_data_size);
    for (const char letter : tail(letters, 1)) {
      if (letter == 'R') {
        cie.address_encoding = data.fixed<uint8_t>();
      } else if (letter == 'L') {
        cie.lsda_encoding = data.fixed<uint8_t>();
      } else if (letter == 'P') {
        data.encoded(data.fixed<uint8_t>());
      } else if (letter == 'S') {
        cie.is_signal_frame = true;
      } else {
        data.fail();
      }
    }
    ByteReader instructions = reader(entry.initial_instructions, entry.initial_instructions_end);
    RowMachine machine(cie, instructions);
    if (machine.next_row() || instructions.has_failed() || data.has_failed()) return std::nullopt;
    cie.first_row = machine.row();
    return cie;
  }

  std::optional<Frame> read_fde(const Cie& cie, const Dwarf_FDE& entry) {
    ByteReader input = reader(entry.start, entry.end);
    const uint64_t start = input.encoded(cie.address_encoding);
    const uint64_t bytes = input.encoded(cie.address_encoding & 0x0f);
    const Range* code = find_range(module_.code(), start);
    if (input.has_failed() || code == nullptr || bytes == 0) return std::nullopt;
    const Address end = start + std::min(bytes, code->end - start);
    Frame frame = {{static_cast<Address>(start), end}, cie.is_signal_frame, end - start == bytes};
    uint64_t lsda = 0;
    if (cie.has_augmentation_data) {
      ByteReader data = input.part(input.unsigned_number());
      if (cie.lsda_encoding != DW_EH_PE_omit) lsda = data.encoded(cie.lsda_encoding);
      if (data.has_failed() || (lsda != 0 && !read_lsda(lsda, frame))) frame.is_understood = false;
    }
    read_rows(cie, lsda, input, frame);
    if (input.has_failed()) frame.is_understood = false;
    return frame;
  }

  static void read_rows(const Cie& cie, uint64_t lsda, ByteReader& input, Frame& frame) {
    RowMachine machine(cie, input);
    for (Address at = frame.start; at < frame.end;) {
      const Address end =
          at + std::min<uint64_t>(machine.next_row().value_or(UINT64_MAX), frame.end - at);
      const Row& row = machine.row();
      if (at == frame.start)
        frame.starts_as_function = row.is_frameless() && row.has_return_address_on_top();
      if (at < end)
        frame.rows.push_back({{at, end}, row.is_frameless(), row.hash_of_cfa(), row.hash(lsda)});
      at = end;
    }
  }

  // Every personality routine that GCC, clang and rustc use shares this layout.
  bool read_lsda(uint64_t address, Frame& frame) {
    ByteReader input(module_.bytes_from(address), address);
    const auto base_encoding = input.fixed<uint8_t>();
    const uint64_t base =
        base_encoding != DW_EH_PE_omit ? input.encoded(base_encoding) : frame.start;
    if (input.fixed<uint8_t>() != DW_EH_PE_omit) input.unsigned_number();
    const auto encoding = input.fixed<uint8_t>();
    ByteReader sites = input.part(input.unsigned_number());
    while (!sites.is_done()) {
      if (sites.encoded(encoding) > frame.end - frame.start) return false;
      sites.encoded(encoding);
      const uint64_t pad = sites.encoded(encoding);
      sites.unsigned_number();
      if (lsda_budget_-- == 0) refuse_malformed("its exception tables overlap");
      if (pad == 0) continue;
      if (find_range(module_.code(), base + pad) == nullptr) return false;
      frame.landing_pads.push_back(base + pad);
    }
    return !input.has_failed() && !sites.has_failed();
  }

  const ElfModule& module_;
  uint64_t address_;
  std::string_view table_;
  std::map<Dwarf_Off, Cie> cies_;
  size_t lsda_budget_;
};

}  // namespace

std::vector<Frame> read_frames(const ElfModule& module) {
  if (const Section* table = module.section(".eh_frame"))
    return FrameReader(module, table->header.sh_addr, table->bytes).run(true);
  const Elf64_Phdr* index = module.segment(PT_GNU_EH_FRAME);
  if (index == nullptr) return {};
  ByteReader input(module.contents(*index), index->p_vaddr);
  const std::string_view encodings = input.take(4);
  const uint64_t address = encodings.empty() ? 0 : input.encoded(encodings[1]);
  if (input.has_failed()) refuse_malformed("the index of its unwind table cannot be read");
  return FrameReader(module, address, module.bytes_from(address)).run(false);
}

}  // namespace ftrace::planner
