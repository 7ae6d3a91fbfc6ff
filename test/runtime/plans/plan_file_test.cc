#include "ftrace/plans/plan_file.h"

#include <functional>

#include "test/runtime/plans/planned.h"

namespace ftrace::test {
namespace {

using plans::Plan;

// A real plan, which a test changes.
class PlanFile : public Traced {
 protected:
  void SetUp() override {
    original_ = shell("exec " + built_path("bin/ftrace") + " plan --format-version=" +
                      std::to_string(plan::kVersion) + " library <" + plain_library())
                    .out;
    ASSERT_GT(original_.size(), sizeof(plan::Header));
  }

  plan::Header& header() { return *reinterpret_cast<plan::Header*>(&bytes_[plan::kHeaderOffset]); }
  template <typename Record>
  Record& first(plan::Records<Record> records) {
    return *reinterpret_cast<Record*>(&bytes_[records.offset]);
  }

  // What is wrong with the plan once it has been changed, and given the checksum to match.
  std::string fault_after(const std::function<void()>& change, uintptr_t bias = 0) {
    bytes_ = original_;
    change();
    header().checksum = 0;
    header().checksum = plan::checksum(bytes_);
    const char* fault = plan_.open(bytes_, bias);
    return fault != nullptr ? fault : "";
  }

  std::string original_;
  std::string bytes_;
  Plan plan_;
};

TEST_F(PlanFile, IsRefusedIfAnyByteHasChangedOrIsMissing) {
  bytes_ = original_;
  EXPECT_STREQ(plan_.open(bytes_, 0), nullptr);
  for (size_t at = 0; at < original_.size(); at++) {
    bytes_ = original_;
    EXPECT_NE(plan_.open({bytes_.data(), at}, 0), nullptr) << at;
    bytes_[at] ^= 0x10;
    EXPECT_NE(plan_.open(bytes_, 0), nullptr) << at;
  }
}

TEST_F(PlanFile, IsRefusedIfItsRecordsLeadOutOfIt) {
  EXPECT_EQ(fault_after([] {}), "");
  EXPECT_EQ(fault_after([&] { header().version++; }), "is of another version");
  const std::function<void()> changes[] = {
      [&] { header().units.count = UINT32_MAX; },
      [&] { header().windows.offset++; },
      [&] { header().fixups.offset = header().bytes; },
      [&] { header().trampolines_end = header().bytes + 1; },
      [&] { header().symbols.count = 1; },
      [&] { first(header().units).first_sled = header().sleds.count; },
      [&] { first(header().units).address = UINT32_MAX; },
      [&] { first(header().windows).contents = header().bytes - 1; },
      [&] { first(header().windows).link = first(header().windows).bytes - 3; },
      [&] { first(header().sleds).offset++; },
      [&] { first(header().sleds).kind = SledKind::kReturn; },
      [&] { first(header().moves).unit = header().units.count; },
      [&] { first(header().fixups).offset = header().bytes - 3; },
      [&] {
        first(header().fixups) = {plan::kHeaderOffset + offsetof(plan::Header, units),
                                  plan::Fixup::kInPlan};
      },
  };
  for (const auto& change : changes)
    EXPECT_EQ(fault_after(change), "is damaged") << &change - changes;
}

TEST_F(PlanFile, FitsOnlyTheCodeOfItsOwnBuild) {
  // In this file everything but the data lies where it would in memory.
  const std::string file = read_file(plain_library());
  const Image image(reinterpret_cast<const Elf64_Ehdr*>(file.data()));
  const auto fits_after = [&](const std::function<void()>& change) {
    return fault_after(change, image.bias()).empty() && plan_.fits(image);
  };
  EXPECT_TRUE(fits_after([] {}));
  EXPECT_FALSE(fits_after([&] { first(header().build_id) ^= 1; }));
  EXPECT_FALSE(fits_after([&] { first(header().windows).address = 0; }));
  EXPECT_FALSE(fits_after([&] { first(header().units).bytes = 1 << 20; }));
}

}  // namespace
}  // namespace ftrace::test
