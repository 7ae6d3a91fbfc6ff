// The input is a module to be planned. Whatever it holds, the planner refuses it or writes a plan
// that is whole and overwrites no leader.

#include "tool/planner/planner.h"

#include <algorithm>

#include "test/fuzz/fuzzer.h"
#include "tool/planner/plan_file.h"
#include "tool/planner/refusal.h"
#include "tool/planner/survey.h"

namespace ftrace::test {
namespace {

using namespace planner;

void check_plan(const Code& code, std::string_view file) {
  const std::optional<plan::Header> header = check_plan_file(file);
  require(header.has_value());
  const auto list = [&]<typename Record>(plan::Records<Record> records) {
    return records_in<Record>(file.substr(records.offset, records.count * sizeof(Record)));
  };
  std::vector<plan::Window> windows = list(header->windows);
  std::ranges::sort(windows, {}, &plan::Window::address);
  uint64_t free_from = 0;
  for (const plan::Window& window : windows) {
    require(window.address >= free_from);
    free_from = window.address + window.bytes;
    const std::string_view before = file.substr(window.contents, window.bytes);
    const std::string_view after = file.substr(window.contents + window.bytes, window.bytes);
    require(before == head(code.module().bytes_from(window.address), window.bytes));
    for (size_t i = 1; i < before.size(); i++)
      require(before[i] == after[i] || !code.has(window.address + i, kLeader));
    if (window.link == plan::Window::kNoLink) continue;
    const uint32_t target = window.address + window.link + 4 + load<uint32_t>(&after[window.link]);
    require(target >= kTextOffset && target < header->trampolines_end);
  }
  for (const plan::Sled& sled : list(header->sleds))
    require(file.substr(sled.offset).starts_with(std::string_view("\x0f\x1f\x44\0\0", 5)));
  for (const plan::Fixup fixup : list(header->fixups)) require(fixup.offset + 4U <= file.size());
}

}  // namespace

void fuzz(std::string_view input) {
  try {
    const ElfModule module(input);
    // Marks are kept for each byte between the first code and the last, and clearing them is slow.
    if (module.code().back().end - module.code().front().start > 1 << 20) return;
    const std::vector<Symbol> symbols = module.dynamic_symbols();
    const Analysis analysis(module, symbols);
    check_plan(analysis.code, write_plan(analysis, symbols, true));
    if (has_sleds(module)) survey(module, symbols);
  } catch (const Refusal& refusal) {
    require(check_plan_file(write_refusal(input, refusal.what())).has_value());
  }
}

}  // namespace ftrace::test
