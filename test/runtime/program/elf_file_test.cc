// The ELF reader, on this test's own executable and on damaged copies of it.

#include "ftrace/program/elf_file.h"

#include <gtest/gtest.h>

#include "ftrace/base/bytes.h"
#include "ftrace/program/image.h"
#include "test/support/workspace.h"

extern "C" {
extern const Elf64_Ehdr __ehdr_start;
[[gnu::noinline]] int elf_test_landmark(int value) { return 3 * value + 1; }
}

namespace ftrace::test {
namespace {

class ElfFileTest : public testing::Test {
 protected:
  Elf64_Ehdr& header() { return *reinterpret_cast<Elf64_Ehdr*>(bytes_.data()); }
  Elf64_Shdr* sections() { return reinterpret_cast<Elf64_Shdr*>(&bytes_[header().e_shoff]); }
  Elf64_Shdr& symbol_section() {
    Elf64_Shdr* section = sections();
    while (section->sh_type != SHT_SYMTAB) section++;
    return *section;
  }
  ElfFault read() { return ElfFile(bytes_).read_symbols(SHT_SYMTAB, table_); }

  std::string bytes_ = read_file("/proc/self/exe");
  SymbolTable table_;
  const Image image_{&__ehdr_start};
};

TEST_F(ElfFileTest, FindsAFunctionWhereTheLoaderPutIt) {
  ASSERT_EQ(read(), ElfFault::kNone);
  const std::optional<ElfSymbol> symbol = table_.find("elf_test_landmark");
  ASSERT_TRUE(symbol);
  EXPECT_TRUE(symbol->is_function && symbol->is_defined && symbol->is_global);
  const uintptr_t address = image_.bias() + symbol->address;
  EXPECT_EQ(address, address_of(elf_test_landmark));
  EXPECT_GE(image_.code_from(address).size(), symbol->size);
  EXPECT_FALSE(image_.is_inside_function(address));
  EXPECT_TRUE(image_.is_inside_function(address + 1));
  EXPECT_TRUE(image_.code_from(address_of(&header())).empty());
}

TEST_F(ElfFileTest, TellsTheImagesOwnFileFromAnotherBuild) {
  const std::string_view id = ElfFile(bytes_).build_id();
  ASSERT_FALSE(id.empty());
  EXPECT_EQ(id, image_.build_id());
  EXPECT_TRUE(image_.was_loaded_from(bytes_));
  bytes_[id.data() - bytes_.data()] ^= 1;
  EXPECT_FALSE(image_.was_loaded_from(bytes_));
}

TEST_F(ElfFileTest, AForeignFileIsNotElf) {
  EXPECT_EQ(ElfFile("").fault(), ElfFault::kNotElf);
  header().e_ident[EI_CLASS] = ELFCLASS32;
  EXPECT_EQ(read(), ElfFault::kNotElf);
}

TEST_F(ElfFileTest, AFileCutAnywhereIsTruncated) {
  for (size_t size = bytes_.size() - 1; size > EI_NIDENT; size = size * 9 / 10) {
    EXPECT_EQ(ElfFile(head(bytes_, size)).fault(), ElfFault::kTruncated) << size;
  }
}

TEST_F(ElfFileTest, AStrippedFileHasNoSymbols) {
  symbol_section().sh_type = SHT_NULL;
  EXPECT_EQ(read(), ElfFault::kNoSymbols);
}

TEST_F(ElfFileTest, SectionHeadersOfAnotherSizeAreCorrupt) {
  header().e_shentsize = 1;
  EXPECT_EQ(read(), ElfFault::kBadSections);
}

TEST_F(ElfFileTest, ATableThatLeavesTheFileOrHasNoNamesIsCorrupt) {
  Elf64_Shdr& section = symbol_section();
  const Elf64_Shdr sound = section;
  for (void (*damage)(Elf64_Shdr&) : {
           +[](Elf64_Shdr& it) { it.sh_offset = UINT64_MAX - 8; },
           +[](Elf64_Shdr& it) { it.sh_size = sizeof(Elf64_Sym) << 40; },
           +[](Elf64_Shdr& it) { it.sh_size--; },
           +[](Elf64_Shdr& it) { it.sh_entsize = 0; },
           +[](Elf64_Shdr& it) { it.sh_link = 0; },
           +[](Elf64_Shdr& it) { it.sh_link = UINT32_MAX; },
       }) {
    section = sound;
    damage(section);
    EXPECT_EQ(read(), ElfFault::kBadSymbols);
  }
}

TEST_F(ElfFileTest, ANameOutsideTheStringsCostsOnlyItsSymbol) {
  reinterpret_cast<Elf64_Sym*>(&bytes_[symbol_section().sh_offset])[1].st_name = UINT32_MAX;
  ASSERT_EQ(read(), ElfFault::kNone);
  EXPECT_FALSE(table_.at(1));
  EXPECT_TRUE(table_.find("elf_test_landmark"));
}

TEST_F(ElfFileTest, ASectionCountTooLargeForTheHeaderIsInTheFirstSection) {
  sections()[0].sh_size = header().e_shnum;
  header().e_shnum = 0;
  ASSERT_EQ(read(), ElfFault::kNone);
  EXPECT_TRUE(table_.find("elf_test_landmark"));
}

TEST(DebugLink, ItsChecksumIsTheUsualCrc32) { EXPECT_EQ(debug_link_crc("123456789"), 0xcbf43926); }

}  // namespace
}  // namespace ftrace::test
