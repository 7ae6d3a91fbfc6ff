#include "tool/attach/join.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "ftrace/abi/join.h"
#include "ftrace/arch/cpu.h"
#include "tool/attach/borrowed_thread.h"
#include "tool/attach/held_threads.h"
#include "tool/attach/runtime_image.h"
#include "tool/attach/sandbox.h"
#include "tool/system/places.h"

// These are in borrowed_thread.S.
extern "C" const char ftrace_finish_call[];
extern "C" const char ftrace_finish_call_end[];

namespace ftrace::attach {
namespace {

using arch::kPageBytes;

template <class T>
uint64_t number(T* pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

// The address for `code` in the unused end of the vDSO, `gap` bytes before the very end, or 0.
uint64_t room_in_vdso(const Task& thread, const Memory& memory, std::string_view code,
                      uint64_t gap) {
  const Mappings mappings(thread);
  const auto vdso = std::ranges::find(mappings.all(), "[vdso]", &Mapping::path);
  if (vdso == mappings.all().end()) return 0;
  const uint64_t address = vdso->end - gap - code.size();
  std::string there(code.size(), '\0');
  const bool is_free = memory.read(address, there.data(), there.size()) &&
                       (there == code || there.find_first_not_of('\0') == there.npos);
  return is_free ? address : 0;
}

// A process that will never have a runtime still has to finish the calls that the stop cut short.
void check_all_filters(HeldThreads& held, const Memory& memory, bool has_runtime) try {
  for (const SeizedThread& thread : held.all()) check_filters(thread);
} catch (const Unfit&) {
  const std::string_view code(ftrace_finish_call, ftrace_finish_call_end);
  const uint64_t address =
      room_in_vdso(held.all().front().task(), memory, code, system_call_code().size());
  if (!has_runtime && address != 0 && memory.write(address, code.data(), code.size())) {
    for (SeizedThread& thread : held.all()) thread.set_finish_call(address);
  }
  throw;
}

// The first system calls need code to run, which is written for a moment into the unused end of a
// page of code. The vDSO is tried first, so that a tool which is killed meanwhile leaves no file's
// text changed.
class LodgedCode {
 public:
  LodgedCode(const Task& thread, const Memory& memory, const LinkMap& process)
      : memory_(memory), original_(system_call_code().size(), '\0') {
    const uint64_t room = room_in_vdso(thread, memory, system_call_code(), 0);
    if (room != 0 && read_before(room + original_.size()) && write()) return;
    for (const LoadedModule& module : process.modules()) {
      for (const Elf64_Phdr& segment : module.segments()) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) != PF_X) continue;
        const uint64_t end = segment.p_vaddr + segment.p_memsz;
        const uint64_t unused = -end % kPageBytes;
        if (unused >= original_.size() && read_before(end + unused) && write()) return;
      }
    }
    throw Unfit("its code cannot be written");
  }
  LodgedCode(const LodgedCode&) = delete;
  LodgedCode& operator=(const LodgedCode&) = delete;
  ~LodgedCode() { memory_.write(address_, original_.data(), original_.size()); }

  uint64_t address() const { return address_; }

 private:
  bool read_before(uint64_t end) {
    address_ = end - original_.size();
    return memory_.read(address_, original_.data(), original_.size());
  }
  bool write() const {
    return memory_.write(address_, system_call_code().data(), original_.size());
  }

  const Memory& memory_;
  uint64_t address_ = 0;
  std::string original_;
};

// Returns the address of the JoinBlock, or nothing if this thread cannot be borrowed.
std::optional<uint64_t> load(const RuntimeImage& image, const LinkMap& process,
                             BorrowedThread& thread, const Task& task, const Memory& memory) {
  const LodgedCode code(task, memory, process);
  const auto map = [&](uint64_t address, uint64_t bytes, uint64_t rights) {
    const uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | (address != 0 ? MAP_FIXED : 0);
    return thread.system_call(code.address(), SYS_mmap,
                              {address, bytes, rights, flags, ~uint64_t{0}, 0});
  };
  // With a page of data before it, the code never merges with a neighbour, and so can be found.
  const uint64_t bytes = kPageBytes + image.bytes();
  const std::optional<int64_t> start = map(0, bytes, PROT_READ | PROT_WRITE);
  if (!start) return std::nullopt;
  // No page is ever both writable and executable, or changes from one to the other: systemd's
  // MemoryDenyWriteExecute forbids that.
  const std::optional<int64_t> address =
      *start < 0 ? start : map(*start + kPageBytes, image.code_bytes(), PROT_READ | PROT_EXEC);
  if (!address) return std::nullopt;
  if (*address < 0) {
    if (*start > 0) thread.system_call(code.address(), SYS_munmap, {uint64_t(*start), bytes});
    throw Unfit(fmt::format("it cannot map the runtime: {}", strerror(-*address)));
  }
  const std::string contents = image.relocated(*address, process);
  if (!memory.write(*address, contents.data(), contents.size())) return std::nullopt;
  return *address + image.offset_of(kJoinBlock);
}

bool write_request(uint64_t address, const LinkMap& process, bool is_first, const Memory& memory) {
  const auto request = std::make_unique<JoinRequest>();
  for (const LoadedModule& module : process.modules()) {
    if (request->module_count == std::size(request->modules)) break;
    request->modules[request->module_count++] = module.header();
  }
  static_assert(std::size(kJoinedFunctions) <= sizeof JoinRequest::definitions / sizeof(uint64_t));
  for (size_t i = 0; is_first && i < std::size(kJoinedFunctions); i++) {
    const std::optional<LoadedModule::Symbol> found = process.symbol(kJoinedFunctions[i]);
    if (found && found->type == STT_FUNC) request->definitions[i] = found->address;
  }
  return memory.write(address, *request);
}

}  // namespace

bool join_process(pid_t pid, const Memory& memory, const ControlBlock* earlier,
                  const std::function<void()>& pause) {
  // Every check that can be made without stopping a thread comes first.
  std::optional<RuntimeImage> image;
  const std::vector<Task> threads = threads_of(pid);
  if (threads.empty()) return false;
  for (const Task& thread : threads) check_sandbox(thread);
  if (earlier == nullptr) {
    const LinkMap process(threads.front(), memory);
    image.emplace(system::tool_folder() / system::kRuntimeLibrary);
    image->relocated(0, process);
    image->offset_of(kJoinBlock);
  }

  HeldThreads held(pid, memory, earlier != nullptr ? earlier->finish_call : 0, nullptr, pause);
  if (held.all().empty() || !memory.lives()) return false;
  check_all_filters(held, memory, earlier != nullptr);
  const LinkMap process(held.all().front().task(), memory);
  std::optional<uint64_t> address;
  if (earlier != nullptr) address = earlier->join;
  for (SeizedThread& thread : held.all()) {
    BorrowedThread borrowed(thread, pause);
    if (!address) address = load(*image, process, borrowed, thread.task(), memory);
    const std::optional<JoinBlock> block =
        address ? memory.read<JoinBlock>(*address) : std::nullopt;
    if (!block) continue;
    for (SeizedThread& each : held.all()) each.set_finish_call(number(block->finish_call));
    const CallSite site = {number(block->join), number(block->stack_top),
                           number(block->call_and_return)};
    if (is_in_use(site, pid, memory)) return false;
    if (write_request(number(block->request), process, earlier == nullptr, memory) &&
        borrowed.call(site)) {
      return true;
    }
  }
  return false;
}

}  // namespace ftrace::attach
