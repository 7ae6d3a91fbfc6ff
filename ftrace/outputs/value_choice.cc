#include "ftrace/outputs/value_choice.h"

#include <algorithm>
#include <utility>

#include "ftrace/outputs/untyped_values.h"

namespace ftrace {

using namespace value_plan;

namespace {

constexpr size_t kRequestUnit = 32;

size_t most_request_bytes(const Trace& trace, const Module& module) {
  size_t bytes = sizeof(Request) + trace.flags.size() + kRequestUnit;
  for (const ftrace::Function* function : module.functions)
    bytes += sizeof(Wanted) + function->name_bytes + 1;
  return bytes;
}

}  // namespace

// --ftrace-if may open the scope at a function that --ftrace-skip hides.
uint64_t ValueChoice::flags_of(const ftrace::Function& function) {
  const Probe& probe = trace_.probes.of(function);
  if (!is_traced_ && !probe.is_library_call) return 0;
  const uint64_t flags = trace_.selection.value_flags(function);
  return probe.is_traced ? flags : flags & conditions_;
}

ValueChoice::ValueChoice(Trace& trace, const Module& module, bool is_traced)
    : trace_(trace),
      module_(module),
      is_traced_(is_traced),
      request_(most_request_bytes(trace, module)) {
  if (!request_) return;
  const std::span flags = trace.options.value_flags();
  Request header = {kVersion,
                    (module.link->is_executable != 0 ? Request::kIsExecutable : 0U) |
                        (is_traced ? 0U : Request::kIsOnlyCalled),
                    static_cast<uint32_t>(flags.size()), 0};
  char* end = request_.begin() + sizeof header;
  for (const ValueFlag& flag : flags) {
    end = store_text(store(end, flag.kind), flag.text) + 1;
    if (flag.kind == FlagKind::kIf) conditions_ |= uint64_t{1} << (&flag - flags.data());
    has_source_flag_ |= is_traced && flag.globs.empty();
    wants_lines_ |= is_traced && head(flag.rest(), flag.rest().find('/')) == "caller";
  }
  for (const ftrace::Function* function : module.functions) {
    const uint64_t mask = flags_of(*function);
    if (mask == 0) continue;
    end = store(end, Wanted{function->address - module.image.bias(), mask});
    end = store_text(end, function->name()) + 1;
    header.functions++;
  }
  store(request_.begin(), header);
  if (header.functions != 0 || has_source_flag_ || wants_lines_)
    request_.shrink(request_.begin() + round_up(end - request_.begin(), kRequestUnit));
}

void ValueChoice::apply(const Header* plan, std::string_view problem) {
  if (auto* known = trace_.identities.allocate<values::KnownModule>()) {
    known->module = &module_;
    known->plan = plan;
    trace_.memory.add(*known);
  }
  if (request().empty()) return;
  const Header none = {};
  const Header& header = plan != nullptr ? *plan : none;
  const auto* bytes = reinterpret_cast<const char*>(plan);
  const auto steps_at = [&](uint32_t offset) {
    return offset != 0 ? reinterpret_cast<const Step*>(bytes + offset) : nullptr;
  };
  const std::span messages = values::all(header, header.messages);
  for (std::string_view lines(messages.data(), messages.size()); !lines.empty();) {
    Notice(&trace_.console) << take_field(lines, '\n');
  }
  std::span planned = values::all(header, header.functions);
  std::span sources = values::all(header, header.sources);
  bool has_all = !has_source_flag_ && !wants_lines_;
  for (const ftrace::Function* function : module_.functions) {
    const uint64_t flags = flags_of(*function);
    if (!trace_.probes.of(*function).is_traced && flags == 0) continue;
    Probe& probe = *trace_.probes.make(*function);
    const uint64_t address = function->address - module_.image.bias();
    while (!planned.empty() && planned[0].address < address) planned = planned.subspan(1);
    while (!sources.empty() && sources[0].end <= address) sources = sources.subspan(1);
    values::FunctionValues found = {};
    if (plan == nullptr) {
      has_all &= flags == 0 ||
                 plan_by_position(trace_.options.value_flags(), flags, trace_.identities, found);
    } else if (!planned.empty() && planned[0].address == address) {
      const value_plan::Function& each = planned[0];
      found = {steps_at(each.entry),
               steps_at(each.exit),
               steps_at(each.condition),
               bytes,
               {bytes + each.description, each.description_bytes}};
    }
    if (probe.opens_scope) found.condition = nullptr;  // --ftrace-under names it.
    probe.opens_scope |= found.condition != nullptr;
    probe.only_opens_scope |= !probe.is_traced || (plan != nullptr && has_source_flag_ &&
                                                   (sources.empty() || address < sources[0].start));
    probe.is_traced = probe.opens_scope || !probe.only_opens_scope;
    if (!probe.is_traced || flags == 0) continue;
    found.entry_puts.compile(found.entry, true);
    found.exit_puts.compile(found.exit, false);
    auto* kept = trace_.identities.allocate<values::FunctionValues>();
    if (kept != nullptr) *kept = found;
    probe.values = kept;
  }
  for (const Sled& sled : module_.sleds) {
    trace_.awaits_results |= sled.shape != SledShape::kMarker && sled.is_tail() &&
                             trace_.probes.of(*module_.functions[sled.owner]).wants_result();
  }
  if (plan == nullptr && !has_all) {
    Notice(&trace_.console) << "cannot look up types or source files in " << Escaped{module_.path}
                            << (conditions_ != 0 ? ", so no --ftrace-if holds there: " : ": ")
                            << problem;
  }
}

}  // namespace ftrace
