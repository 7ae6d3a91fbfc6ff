#include "tool/planner/request.h"

#include <fmt/core.h>

#include "ftrace/abi/plan.h"
#include "tool/planner/planner.h"
#include "tool/planner/refusal.h"

namespace ftrace::planner {

std::string plan_of(ModuleFile& file, const Cache& cache, bool with_names) {
  const uint64_t key = plan::file_key(file.status(), may_ask_debuginfod());
  try {
    const ElfModule module(file.bytes());
    check_can_be_planned(module);
    std::vector<Symbol> symbols;
    const ModuleFile::Names names = file.read_symbols(module, symbols);
    with_names &= names != ModuleFile::Names::kExported;
    const std::string hash = Cache::hash_of(module, symbols) + (with_names ? "-named" : "");
    std::optional<std::string> plan = cache.find(hash);
    const system::Descriptor turn = !plan ? cache.take_turn(hash) : system::Descriptor();
    if (!plan) plan = cache.find(hash);
    if (!plan) {
      plan = write_plan(Analysis(module, symbols), symbols,
                        with_names || names == ModuleFile::Names::kOther);
      cache.add(hash, *plan);
    }
    // A server that had no names may have them next time. Its client remembers a miss for a while.
    const bool may_get_names =
        names == ModuleFile::Names::kExported && may_ask_debuginfod() && !module.build_id().empty();
    if (!may_get_names && !with_names) cache.add_file(key, hash);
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
