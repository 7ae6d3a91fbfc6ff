#include "tool/planner/request.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>

#include "ftrace/abi/plan.h"
#include "tool/planner/planner.h"
#include "tool/planner/rebuilt.h"
#include "tool/planner/refusal.h"

namespace ftrace::planner {
namespace {

// Page faults would take a fifth of the time. So malloc keeps what is freed, and its heap asks for
// huge pages.
void reserve_heap(const ElfModule& module) {
  constexpr size_t kLargestThreshold = 32 << 20;
  constexpr size_t kHeapForEachByte = 32;
  constexpr size_t kPageBytes = 4096;
  size_t bytes = 0;
  for (const Range code : module.code()) bytes += kHeapForEachByte * (code.end - code.start);
  if (bytes < kLargestThreshold / 8) return;
  bytes = std::min(bytes, kLargestThreshold - kPageBytes);
  mallopt(M_MMAP_THRESHOLD, kLargestThreshold);
  mallopt(M_TRIM_THRESHOLD, 4 * kLargestThreshold);
  void* const heap = malloc(bytes);
  madvise(reinterpret_cast<void*>(round_down(address_of(heap), kPageBytes)), bytes, MADV_HUGEPAGE);
  free(heap);
}

}  // namespace

std::string plan_of(ModuleFile& file, const Cache& cache, Wishes wishes) {
  const uint64_t key = plan::file_key(file.status(), may_ask_debuginfod());
  try {
    const ElfModule module(file.bytes());
    check_can_be_planned(module);
    std::vector<Symbol> symbols;
    const ModuleFile::Names names = file.read_symbols(module, symbols);
    const bool with_names = wishes.with_names && names != ModuleFile::Names::kExported;
    const bool ignores_sleds = wishes.ignores_sleds && runtime_code_of(module);
    const uint32_t flags = !file.has_symbol_table() ? uint32_t{plan::Header::kLacksSymbolTable} : 0;
    const std::string hash = Cache::hash_of(module, symbols) + (with_names ? "-named" : "") +
                             (ignores_sleds ? "-whole" : "") + (flags != 0 ? "-stripped" : "");
    std::optional<std::string> plan = cache.find(hash);
    const system::Descriptor turn = !plan ? cache.take_turn(hash) : system::Descriptor();
    if (!plan) plan = cache.find(hash);
    if (!plan) {
      reserve_heap(module);
      plan = write_plan(Analysis(module, symbols, ignores_sleds), symbols,
                        with_names || names == ModuleFile::Names::kOther, flags);
      cache.add(hash, *plan);
    }
    // A server that had no names may have them next time. Its client remembers a miss for a while.
    const bool may_get_names =
        names == ModuleFile::Names::kExported && may_ask_debuginfod() && !module.build_id().empty();
    if (!may_get_names && !with_names && !ignores_sleds) cache.add_file(key, hash);
    return std::move(*plan);
  } catch (const Refusal& refusal) {
    std::string plan = write_refusal(file.bytes(), refusal.what());
    const std::string hash = fmt::format("refused-{:016x}", key);
    cache.add(hash, plan);
    cache.add_file(key, hash);
    return plan;
  }
}

}  // namespace ftrace::planner
