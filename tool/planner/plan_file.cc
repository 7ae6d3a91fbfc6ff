#include "tool/planner/plan_file.h"

#include <algorithm>

#include "tool/planner/refusal.h"

namespace ftrace::planner {
namespace {

using namespace std::string_view_literals;

constexpr size_t kSegmentsOffset = plan::kHeaderOffset + sizeof(plan::Header);
constexpr size_t kChecksumOffset = plan::kHeaderOffset + offsetof(plan::Header, checksum);
constexpr size_t kChecksumUnit = 32;
constexpr std::string_view kSectionNames = "\0.text\0.eh_frame\0.eh_frame_hdr\0.shstrtab\0"sv;
static_assert(kSegmentsOffset % 8 == 0 && kSegmentsOffset + 2 * sizeof(Elf64_Phdr) <= kTextOffset);

class FileWriter {
 public:
  explicit FileWriter(PlanParts& parts) : parts_(parts), file_(kTextOffset, '\0') {}

  std::string run() {
    // It is about this large, and memory that stays untouched costs nothing.
    file_.reserve(12 * parts_.text.size() + 3 * parts_.symbol_names.size());
    add_section(".text", SHF_ALLOC | SHF_EXECINSTR, parts_.text);
    const uint32_t frames = align();
    add_section(".eh_frame", SHF_ALLOC, parts_.unwind.frames(frames, parts_.fixups));
    add_section(".eh_frame_hdr", SHF_ALLOC, parts_.unwind.index(align(), frames));
    const Elf64_Shdr index = sections_.back();
    add_section(".shstrtab", 0, kSectionNames);
    sections_.back().sh_type = SHT_STRTAB;
    const uint32_t sections = add(sections_).offset;
    for (size_t i = 0; i < sections_.size(); i++) {
      const uint32_t field = sections + i * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr);
      if (sections_[i].sh_flags != 0) parts_.fixups.push_back({field, plan::Fixup::kInPlan});
    }
    for (const uint32_t segment : {kSegmentsOffset, kSegmentsOffset + sizeof(Elf64_Phdr)}) {
      for (const uint32_t field : {offsetof(Elf64_Phdr, p_vaddr), offsetof(Elf64_Phdr, p_paddr)})
        parts_.fixups.push_back({segment + field, plan::Fixup::kInPlan});
    }
    const plan::Records<plan::Hop> hops = add_hops(frames);
    plan::Header header = add_records();
    header.hops = hops;
    file_.resize(round_up(file_.size(), kChecksumUnit));
    if (file_.size() >= plan::kMaxBytes) throw Refusal("would need a plan of more than 1 GiB");
    header.bytes = file_.size();
    store(&file_[plan::kHeaderOffset], header);
    store_elf_headers(sections, index);
    store(&file_[kChecksumOffset], plan::checksum(file_));
    return std::move(file_);
  }

 private:
  uint32_t align() {
    file_.resize(round_up(file_.size(), 8));
    return file_.size();
  }

  template <typename List>
  plan::Records<typename List::value_type> add(const List& list) {
    const uint32_t offset = align();
    if (!list.empty())
      file_.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
    return {offset, static_cast<uint32_t>(list.size())};
  }

  void add_section(std::string_view name, uint64_t flags, std::string_view contents) {
    const uint32_t offset = add(contents).offset;
    sections_.push_back({static_cast<uint32_t>(kSectionNames.find(name)), SHT_PROGBITS, flags,
                         flags != 0 ? offset : 0, offset, contents.size(), 0, 0, 8, 0});
  }

  plan::Records<plan::Hop> add_hops(uint32_t frames) {
    file_.resize(round_up(file_.size() + plan::kHopIndexHeaderBytes, 8) -
                 plan::kHopIndexHeaderBytes);
    const uint32_t first = file_.size() + plan::kHopIndexHeaderBytes;
    file_ += parts_.unwind.index_of_hops(file_.size(), frames, parts_.fixups);
    return {first, static_cast<uint32_t>((file_.size() - first) / sizeof(plan::Hop))};
  }

  plan::Header add_records() {
    const uint32_t contents = add(parts_.window_contents).offset;
    for (plan::Window& window : parts_.windows) window.contents += contents;
    std::ranges::stable_sort(parts_.moves, {}, &plan::Move::address);
    plan::Header header = {};
    std::ranges::copy(plan::kMagic, header.magic);
    header.version = plan::kVersion;
    header.module_bytes = parts_.module_bytes;
    header.flags = parts_.flags;
    header.build_id = add(parts_.build_id);
    header.refusal = add(parts_.refusal);
    header.system_calls = parts_.system_calls;
    header.missed_system_calls = parts_.missed_system_calls;
    header.missed_functions = parts_.missed_functions;
    header.trampolines_end = kTextOffset + parts_.text.size();
    header.units = add(parts_.units);
    header.windows = add(parts_.windows);
    header.sleds = add(parts_.sleds);
    header.moves = add(parts_.moves);
    header.fixups = add(parts_.fixups);
    header.implementations = add(parts_.implementations);
    header.symbols = add(parts_.symbols);
    header.symbol_names = add(parts_.symbol_names);
    return header;
  }

  void store_elf_headers(uint32_t sections, const Elf64_Shdr& index) {
    const Elf64_Phdr segments[] = {
        {PT_LOAD, PF_R | PF_X, 0, 0, 0, file_.size(), file_.size(), 4096},
        {PT_GNU_EH_FRAME, PF_R, index.sh_offset, index.sh_addr, index.sh_addr, index.sh_size,
         index.sh_size, 4}};
    store(&file_[kSegmentsOffset], segments);
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_entry = 0,
        .e_phoff = kSegmentsOffset,
        .e_shoff = sections,
        .e_flags = 0,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = std::size(segments),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = static_cast<uint16_t>(sections_.size()),
        .e_shstrndx = static_cast<uint16_t>(sections_.size() - 1)};
    store(file_.data(), header);
  }

  PlanParts& parts_;
  std::string file_;
  std::vector<Elf64_Shdr> sections_ = {{}};
};

}  // namespace

std::string write_plan_file(PlanParts parts) { return FileWriter(parts).run(); }

std::optional<plan::Header> check_plan_file(std::string_view file) {
  if (file.size() < kTextOffset || file.size() % kChecksumUnit != 0) return std::nullopt;
  const auto header = load<plan::Header>(&file[plan::kHeaderOffset]);
  std::string copy(file);
  store(&copy[kChecksumOffset], uint64_t{0});
  const bool is_whole = std::ranges::equal(header.magic, plan::kMagic) &&
                        header.version == plan::kVersion && header.bytes == file.size() &&
                        header.checksum == plan::checksum(copy);
  return is_whole ? std::optional(header) : std::nullopt;
}

}  // namespace ftrace::planner
