

#include "test/planner/applier/applier.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ftrace/base/bytes.h"

extern "C" void __register_frame(void* frames);

namespace ftrace::test {
namespace {

constexpr size_t kPageBytes = 4096;

// lock incq count(%rip); jmp *harm(%rip)
struct Counter {
  char code[16];
  void (*harm)();
};

pid_t first_process = 0;

}  // namespace

Applied applied[16];
size_t applied_count = 0;

void require(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "applier: %s\n", what);
  _exit(99);
}

namespace {

template <typename T>
void add_to(char* field, uint64_t amount) {
  store(field, static_cast<T>(load<T>(field) + amount));
}

char* map_near(uintptr_t address, size_t bytes) {
  constexpr uintptr_t kStep = 64 << 20;
  for (uintptr_t step = 4; step < 16; step++) {
    const uintptr_t wanted = address > 16 * kStep ? address - step * kStep : address + step * kStep;
    void* memory = mmap(reinterpret_cast<void*>(round_down(wanted, kPageBytes)), bytes,
                        PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (memory != MAP_FAILED) return static_cast<char*>(memory);
  }
  require(false, "no room for a plan");
  return nullptr;
}

void count_sleds(char* plan, Counter* counter, uint64_t* count) {
  for (const plan::Sled& sled : list(plan, header_of(plan).sleds)) {
    char* code = store_text(counter->code, "\xf0\x48\xff\x05");
    code = store(code, static_cast<int32_t>(address_of(count++) - address_of(code + 4)));
    store(store_text(code, "\xff\x25"), int32_t{2});
    counter->harm = do_harm;
    char* at = plan + sled.offset;
    require(memcmp(at, "\x0f\x1f\x44\0\0", 5) == 0, "a sled is no NOP");
    store(store(at, '\xe8'), static_cast<int32_t>(address_of(counter++) - address_of(at + 5)));
  }
}

void apply(const dl_phdr_info& module, int file, Applied& result) {
  plan::Header header;
  require(pread(file, &header, sizeof header, plan::kHeaderOffset) == sizeof header, "no header");
  require(header.refusal.count == 0, "a module was refused");
  const size_t counters = round_up(header.bytes, kPageBytes);
  const size_t counts = round_up(counters + header.sleds.count * sizeof(Counter), kPageBytes);
  const uintptr_t bias = module.dlpi_addr;
  char* plan =
      map_near(address_of(module.dlpi_phdr), counts + header.sleds.count * sizeof(uint64_t));
  require(pread(file, plan, header.bytes, 0) == header.bytes, "a plan is cut short");
  for (const plan::Fixup fixup : list(plan, header.fixups)) {
    if (fixup.kind == plan::Fixup::kDistanceToModule) {
      add_to<uint32_t>(plan + fixup.offset, bias - address_of(plan));
    } else {
      add_to<uint64_t>(plan + fixup.offset,
                       fixup.kind == plan::Fixup::kInModule ? bias : address_of(plan));
    }
  }
  result.plan = plan;
  result.bias = bias;
  result.counts = reinterpret_cast<uint64_t*>(plan + counts);
  count_sleds(plan, reinterpret_cast<Counter*>(plan + counters), result.counts);

  constexpr int kFramesSection = 2;
  const auto* sections = reinterpret_cast<Elf64_Shdr*>(plan + load<Elf64_Ehdr>(plan).e_shoff);
  if (getenv("PLANS_UNWIND") != nullptr)
    __register_frame(reinterpret_cast<void*>(sections[kFramesSection].sh_addr));
  for (const Elf64_Phdr& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const uintptr_t start = round_down(bias + segment.p_vaddr, kPageBytes);
    require(
        mprotect(reinterpret_cast<void*>(start), bias + segment.p_vaddr + segment.p_memsz - start,
                 PROT_READ | PROT_WRITE | PROT_EXEC) == 0,
        "the code cannot be written");
  }
  set_windows(result, true);
}

int try_module(dl_phdr_info* module, size_t /*bytes*/, void* folder) {
  const char* name = *module->dlpi_name != '\0' ? module->dlpi_name
                                                : reinterpret_cast<char*>(getauxval(AT_EXECFN));
  char path[sizeof Applied::counts_path];
  snprintf(path, sizeof path, "%s/%s.plan", static_cast<char*>(folder), basename(name));
  const int file = open(path, O_RDONLY);
  if (file < 0) return 0;
  require(applied_count < std::size(applied), "too many plans");
  Applied& result = applied[applied_count++];
  snprintf(result.counts_path, sizeof path, "%s/%s.counts", static_cast<char*>(folder),
           basename(name));
  apply(*module, file, result);
  close(file);
  return 0;
}

[[gnu::constructor]] void start() {
  first_process = getpid();
  if (char* folder = getenv("PLANS")) dl_iterate_phdr(try_module, folder);
}

[[gnu::destructor]] void finish() {
  if (getpid() != first_process) return;
  for (const Applied& module : std::span(applied, applied_count)) {
    FILE* out = fopen(module.counts_path, "w");
    require(out != nullptr, "the counts cannot be written");
    const auto units = list(module.plan, header_of(module.plan).units);
    const auto sleds = list(module.plan, header_of(module.plan).sleds);
    size_t unit = 0;
    for (size_t i = 0; i < sleds.size(); i++) {
      while (unit + 1 < units.size() && units[unit + 1].first_sled <= i) unit++;
      if (module.counts[i] == 0) continue;
      fprintf(out, "%u %u %d %lu\n", units[unit].address, static_cast<unsigned>(sleds[i].kind),
              sleds[i].system_call, module.counts[i]);
    }
    fclose(out);
  }
}

}  // namespace

[[gnu::naked]] void do_harm() {
  asm(R"(
    .rept 16
    push $-1
    .cfi_adjust_cfa_offset 8
    .endr
    sub $-128, %rsp
    .cfi_adjust_cfa_offset -128
    ret)");
}

// This calls nothing while it writes, because the code that it changes may be the C library's.
void set_windows(const Applied& module, bool are_in) {
  const char* role = getenv("PLANS_WINDOWS");
  for (const plan::Window& window : list(module.plan, header_of(module.plan).windows)) {
    if (role != nullptr && (window.role == plan::Window::kOfUnit) != (*role == 'u')) continue;
    auto* code = reinterpret_cast<volatile char*>(module.bias + window.address);
    const char* before = module.plan + window.contents;
    for (size_t i = 0; i < window.bytes; i++) {
      require(!are_in || code[i] == before[i], "a window has other bytes");
      code[i] = before[(are_in ? window.bytes : 0) + i];
    }
    if (are_in && window.link != plan::Window::kNoLink)
      add_to<uint32_t>(const_cast<char*>(code) + window.link,
                       address_of(module.plan) - module.bias);
  }
}
}  // namespace ftrace::test
