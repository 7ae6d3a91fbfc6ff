#include "ftrace/host/exec_hook.h"

#include <fcntl.h>
#include <link.h>

#include <cerrno>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/arch/glibc.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/control/run/handover.h"
#include "ftrace/control/run/member.h"
#include "ftrace/control/run/messages.h"
#include "ftrace/host/interposed.h"
#include "ftrace/patch/code_writer.h"

namespace ftrace::glibc {
namespace {

using Vector = char* const*;

// It lies in a trampoline, which has no endbr64.
int (*planned_execve [[gnu::nocf_check]])(const char*, Vector, Vector);

// `attempt` takes the environment, and returns as the libc does.
template <typename Attempt>
int exec_in_run(const run::Exec& exec, Attempt attempt) {
  run::Handover handover(exec);
  const int result = attempt(handover.environment());
  return errno == E2BIG && handover.withdraw() ? attempt(handover.environment()) : result;
}

int diverted_execve(const char* path, Vector argv, Vector environment) {
  return exec_in_run({AT_FDCWD, path, argv, environment}, [&](Vector chosen) {
    if (planned_execve != nullptr) return planned_execve(path, argv, chosen);
    errno = static_cast<int>(-sys::call(SYS_execve, path, argv, chosen));
    return -1;
  });
}

// Two of the family make a system call of their own.
int call_exec(size_t index, long a, long b, long c, long d, long e) {
  const auto real = reinterpret_cast<int (*)(long, long, long, long, long)>(real_function(index));
  const auto vector = [](long word) { return reinterpret_cast<Vector>(word); };
  const std::string_view name = interposed_name(index);
  if (name == "fexecve" && c != 0) {
    return exec_in_run({static_cast<int>(a), "", vector(b), vector(c)},
                       [&](Vector chosen) { return real(a, b, sys::word(chosen), 0, 0); });
  }
  if (name != "execveat") return real(a, b, c, d, e);
  return exec_in_run({static_cast<int>(a), reinterpret_cast<const char*>(b), vector(c), vector(d)},
                     [&](Vector chosen) { return real(a, b, c, sys::word(chosen), e); });
}

// It goes by the name that the library gives itself, because another may interpose on any symbol.
int find_libc(dl_phdr_info* info, size_t /*size*/, void* result) {
  const Image image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
  const std::string_view name =
      tail(image.dynamic_table(DT_STRTAB), image.dynamic_value(DT_SONAME));
  if (head(name, name.find('\0')) != "libc.so.6") return 0;
  *static_cast<Image*>(result) = image;
  return 1;
}

long divert(const Image& libc, const Diversion& diversion) {
  uintptr_t target = address_of(diverted_execve);
  if (!within_reach(target, libc.start(), libc.end())) {
    constexpr size_t kBytes = ThunkWriter::kBridgeBytes;
    const uintptr_t area = reserve_code_near(libc.start(), libc.end(), kBytes);
    if (area == 0) return -ENOMEM;
    ThunkWriter thunks({reinterpret_cast<char*>(area), kBytes}, area);
    target = thunks.bridge(target, libc.start(), libc.end(), false);
    if (const long error = make_executable(thunks.code())) return error;
  }
  planned_execve = reinterpret_cast<decltype(planned_execve)>(diversion.trampoline);
  CodeWriter writer(libc);
  writer.write(diversion.address, bytes_of(diversion.jump_to(target)));
  return writer.error();
}

}  // namespace

bool hook_execs(Text& error) {
  // `ftrace run` may itself be in a run.
  if (std::exchange(exec_caller, call_exec) != nullptr) return true;
  Image libc;
  std::optional<Diversion> diversion;
  if (dl_iterate_phdr(find_libc, &libc) != 0) {
    if (const std::optional<ElfSymbol> execve = libc.dynamic_symbols().find("execve")) {
      diversion = Diversion::find(libc.code_from(libc.bias() + execve->address), SYS_execve);
    }
  }
  if (!diversion) {
    error << "the libc's execve has code that ftrace does not know";
    return false;
  }
  long result = 0;
  CriticalSection::run([&] { result = divert(libc, *diversion); });
  if (result != 0) error << "cannot patch the libc's execve (" << Cause{result} << ")";
  return result == 0;
}

void follow_execs() {
  Message error;
  if (hook_execs(error)) return;
  error << ", so the programs that this one starts run untraced";
  CriticalSection::run([&] { run::tell(error.view()); });
}

}  // namespace ftrace::glibc
