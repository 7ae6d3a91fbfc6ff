#include "ftrace/plans/planned_module.h"

#include <sys/mman.h>

#include <algorithm>

#include "ftrace/base/seccomp.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/plans/errands.h"
#include "ftrace/plans/names.h"
#include "ftrace/plans/unwinding.h"
#include "ftrace/program/symbol_files.h"

namespace ftrace::plans {
namespace {

class OpenFile {
 public:
  explicit OpenFile(int fd) : fd_(fd) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (fd_ >= 0) sys::close(fd_);
  }

  int fd() const { return fd_; }

 private:
  int fd_;
};

uint64_t size_of(int fd) {
  struct stat status = {};
  return sys::status_of(fd, status) == 0 ? status.st_size : 0;
}

// A large plan gets huge pages, because faults on small pages would take longer than everything
// else that is done with it.
uintptr_t reserve_for_plan(const Image& image, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  bytes = round_up(bytes, arch::kPageBytes);
  const size_t wider = bytes + kHugePage;
  const uintptr_t room = bytes >= kHugePage && !sys::may_have_filter()
                             ? reserve_code_near(image.start(), image.end(), wider)
                             : 0;
  const uintptr_t address =
      room != 0 ? round_up(room, kHugePage) : reserve_code_near(image.start(), image.end(), bytes);
  if (room != 0) {
    sys::unmap(reinterpret_cast<void*>(room), address - room);
    sys::unmap(reinterpret_cast<void*>(address + bytes), room + kHugePage - address);
    sys::call(SYS_madvise, address, bytes, MADV_HUGEPAGE);
  }
  if (address != 0) sys::populate(address, bytes);
  return address;
}

bool is_function(const plan::Unit& unit) { return (unit.flags & plan::Unit::kHasEntry) != 0; }

bool is_functions_own(const plan::Sled& sled) { return sled.kind <= SledKind::kLanding; }

}  // namespace

// Returns null, or what completes "its plan ...". A `module_bytes` of 0 is not compared.
const char* PlannedModule::read_plan(int fd, uint64_t module_bytes) {
  const uint64_t bytes = size_of(fd);
  if (bytes == 0 || bytes > plan::kMaxBytes) return "is not a plan";
  const uintptr_t address = reserve_for_plan(image, bytes);
  if (address == 0) return "finds no room near it";
  const std::span room(reinterpret_cast<char*>(address), bytes);
  plan_segment = {PT_LOAD, PF_R | PF_X, 0, 0, 0, bytes, bytes, arch::kPageBytes};
  trampolines = Image(address, {&plan_segment, 1});
  const char* fault = sys::read_at(fd, room, 0) != static_cast<long>(bytes)
                          ? "cannot be read"
                          : plan.open(room, image.bias());
  if (fault == nullptr &&
      (!plan.fits(image) || (module_bytes != 0 && plan.header().module_bytes != module_bytes))) {
    fault = "is that of another file";
  }
  if (fault == nullptr && make_executable(plan.bytes()) != 0) fault = "cannot be made executable";
  if (fault != nullptr) free_plan();
  return fault;
}

void PlannedModule::free_plan() {
  forget_code(trampolines.start());
  sys::unmap(reinterpret_cast<void*>(trampolines.start()), plan_segment.p_memsz);
  trampolines = {};
  states = nullptr;
}

ToolResult PlannedModule::load_plan(Session& session, Arena& arena, Text& problem) {
  const bool is_attached = has_tool(session);
  Message absence;
  SymbolFiles files(image, link.name, link.is_executable != 0);
  const OpenFile file(files.open_own(absence));
  if (file.fd() < 0 && !is_attached) {
    problem << "it " << absence.view();
    return ToolResult::kFailed;
  }
  const uint64_t module_bytes = size_of(file.fd());
  const OpenFile cached(is_attached ? -1 : open_cached_plan(file.fd()));
  const bool is_cached = cached.fd() >= 0 && read_plan(cached.fd(), module_bytes) == nullptr;
  // A debug file that has been installed since tells more functions apart.
  SymbolTable symbols;
  const bool is_outdated = is_cached &&
                           (plan.header().flags & plan::Header::kLacksSymbolTable) != 0 &&
                           files.read_symbols(symbols, absence) && obstacle_to_tool() == nullptr;
  if (is_outdated) free_plan();
  if (!is_cached || is_outdated) {
    if (const char* obstacle = is_attached ? nullptr : obstacle_to_tool()) {
      problem << "it has no plan in the cache, and " << obstacle;
      return ToolResult::kFailed;
    }
    const OpenFile answer(make_memory_file());
    if (answer.fd() < 0) {
      problem << "there is no file to take its plan (" << Cause{answer.fd()} << ")";
      return ToolResult::kFailed;
    }
    Path name;
    name << (has_prefix(path, "-") ? "./" : "") << path;
    const ToolResult result =
        !is_attached ? run_tool(file.fd(), name.c_str(), answer.fd(), problem)
        : ask_attached_tool(session, file.fd(), link.header, path, answer.fd(), problem,
                            Errand::Kind::kPlan, ignores_sleds)
            ? ToolResult::kDone
            : ToolResult::kFailed;
    if (result != ToolResult::kDone) return result;
    if (const char* fault = read_plan(answer.fd(), module_bytes)) {
      problem << "its plan " << fault;
      return ToolResult::kFailed;
    }
  }

  const size_t units = plan.units().size();
  if (room_for_states.size() <= units) {
    auto* room = arena.allocate<UnitState>(units + 1);
    room_for_states = {room, room != nullptr ? units + 1 : 0};
  }
  if (!plan.refusal().empty()) {
    problem << "it " << Escaped{plan.refusal()};
  } else if (room_for_states.empty()) {
    problem << kNoMemoryToTrace;
  }
  if (!problem.empty()) {
    free_plan();
    return ToolResult::kFailed;
  }
  std::ranges::fill(room_for_states, UnitState{});
  states = room_for_states.data();
  has_been_reached = false;
  if (units != 0) describe_plan(plan, image.bias(), map);
  if (module != nullptr && module_checksum != plan.header().checksum) module = nullptr;
  return ToolResult::kDone;
}

// This is quickest before anything has read those pages.
void PlannedModule::copy_pages_ahead() const {
  const std::span<const plan::Unit> units = plan.units();
  if (units.empty()) return;
  const uintptr_t first = image.bias() + units.front().address;
  const uintptr_t last = image.bias() + units.back().address;
  CodeWriter(image).expect_writes(first, std::min(last, first + image.code_from(first).size()));
}

bool PlannedModule::list_sleds(Arena& arena) {
  Sled* end = module->sleds.data();
  if (end == nullptr) {
    const size_t count = std::ranges::count_if(plan.sleds(), is_functions_own);
    end = arena.allocate<Sled>(count + 1);
    module->hooks = arena.allocate<Hook>(module->functions.size() + 1);
    if (end == nullptr || module->hooks == nullptr) return false;
    sys::populate(address_of(end), count * sizeof(Sled));
  }
  std::fill_n(module->hooks, module->functions.size() + 1, Hook{});
  Sled* const first = end;
  uint32_t owner = 0;
  for (const plan::Unit& unit : plan.units()) {
    if (!is_function(unit) || owner == module->functions.size()) continue;
    Function& function = *module->functions[owner];
    function.address = image.bias() + unit.address;
    function.code_bytes = unit.bytes <= UINT16_MAX ? unit.bytes : 0;
    for (const plan::Sled& sled : plan.sleds_of(unit)) {
      if (!is_functions_own(sled)) continue;
      // A store of the whole would wait for those of its parts.
      end->address = plan.address_at(sled.offset);
      end->owner = owner;
      end->kind = sled.kind;
      end->shape = SledShape::kNop;
      module->hooks[owner].note(*end++);
    }
    owner++;
  }
  module->sleds = {first, end};
  return true;
}

bool PlannedModule::make_module(ModuleList& modules, const Scratch<Keyed>& imports, Arena& arena) {
  if (module == nullptr) {
    Scratch<Keyed> starts(plan.units().size());
    if (!starts) return false;
    for (const plan::Unit& unit : plan.units()) {
      if (is_function(unit)) starts.push({image.bias() + unit.address, 0});
    }
    SymbolFiles files(image, link.name, link.is_executable != 0);
    SymbolTable symbols = plan.symbols();
    Message problem;
    if (symbols.size() == 0) files.read_symbols(symbols, problem);
    if (has_sleds) problem.clear();  // Its other Module reports that problem.
    if (problem.view() == describe(ElfFault::kNoSymbols)) {
      problem.clear() << "is stripped (to name all of its functions, install its debug symbols or "
                         "set DEBUGINFOD_URLS)";
    }
    const SymbolTable better = name_as_called(symbols, image, plan, imports, arena);
    module =
        modules.add_planned(link, path, starts, better.size() != 0 ? better : symbols, problem);
    if (module == nullptr) return false;
    module->symbols = better;
    module->is_beside_sleds = has_sleds;
    module_checksum = plan.header().checksum;
  }
  module->image = image;
  module->trampolines = &trampolines;
  module->is_unreached = !has_been_reached;
  module->link = &link;
  link.module = module;
  module->is_linked = true;
  return list_sleds(arena);
}

void PlannedModule::unload() {
  return_site_stub = 0;
  loaded_bytes = 0;
  is_sheltered = false;
  has_windows_out = false;
  if (link.module != nullptr) {
    for (const Thunks* thunks = module->thunks; thunks != nullptr; thunks = thunks->next) {
      forget_code(address_of(thunks->code));
    }
    free_thunks(*module);
    module->is_linked = false;
    module->link = nullptr;
    link.module = nullptr;
  }
  if (has_plan()) free_plan();
  bridges.free();
  std::ranges::fill(system_call_stubs, 0);
  link.header = nullptr;
  is_in_place = false;
}

}  // namespace ftrace::plans
