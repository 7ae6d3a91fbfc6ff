#include "tool/attach/calls_under_way.h"

#include <fmt/format.h>

#include <filesystem>
#include <sstream>

#include "ftrace/arch/x86_64/unfinished_call.h"
#include "ftrace/base/bytes.h"
#include "ftrace/format/system_call_table.h"
#include "tool/attach/restart_syscall.h"
#include "tool/reader/io/text.h"

namespace ftrace::attach {
namespace {

std::optional<CallUnderWay> read_call(const Task& thread) {
  CallUnderWay found = {};
  std::istringstream fields(thread.read("syscall"));
  fields >> found.call.number >> std::hex;
  for (uint64_t& argument : found.call.arguments) fields >> argument;
  fields >> found.call.stack_pointer >> found.return_address;
  return fields && found.call.number >= 0 ? std::optional(found) : std::nullopt;
}

std::string string_at(const Memory& memory, uint64_t address) {
  constexpr size_t kLongest = 400;
  std::string text;
  for (char c = 0; text.size() < kLongest && memory.read(address++, &c, 1) && c != '\0';) text += c;
  return text;
}

}  // namespace

CallsUnderWay calls_under_way(pid_t pid) {
  CallsUnderWay calls;
  for (const Task& thread : threads_of(pid)) {
    if (const std::optional<CallUnderWay> call = read_call(thread)) calls[thread.id()] = *call;
  }
  return calls;
}

bool is_still_in(const Task& thread, const CallUnderWay& earlier, uint64_t finish_call) {
  const std::optional<CallUnderWay> now = read_call(thread);
  if (now && now->return_address == finish_call + kSyscallInstructionBytes)
    return now->call.number == earlier.call.number;
  return now && now->return_address == earlier.return_address &&
         now->call.stack_pointer == earlier.call.stack_pointer &&
         std::ranges::equal(now->call.arguments, earlier.call.arguments);
}

std::optional<CallUnderWay> call_of(const SeizedThread& thread, uint64_t finish_call) {
  const user_regs_struct& now = thread.registers();
  if (!will_restart(now)) return std::nullopt;
  std::optional<UnfinishedCall> own =
      UnfinishedCall{0, now.rsi, now.rdx, now.r10, now.rip, now.rsp};
  if (now.rip == finish_call + kSyscallInstructionBytes)
    own = thread.memory().read<UnfinishedCall>(now.rsp);
  if (!own) return std::nullopt;
  return CallUnderWay{{static_cast<int64_t>(now.orig_rax),
                       {now.rdi, own->rsi, own->rdx, own->r10, now.r8, now.r9},
                       own->rsp},
                      own->rip};
}

// From glibc 2.41, the sleds of a cancellation point are in the caller of `syscall; ret`.
std::optional<BlockedCall> as_sled_sees(const CallUnderWay& now, const Memory& memory) {
  BlockedCall call = now.call;
  uint64_t next = now.return_address;
  if (memory.read<char>(next) == '\xc3') {
    next = memory.read<uint64_t>(call.stack_pointer).value_or(0);
    call.stack_pointer += sizeof next;
  }
  // How a window may start: a jump, a short one, or a call with or without prefixes. If it is a
  // jump of the program's own, the call is only left unfinished.
  constexpr std::string_view kEntrances = "\xe9\xeb\xe8\x2e";
  const char opcode = memory.read<char>(next).value_or('\0');
  return kEntrances.find(opcode) != std::string_view::npos ? std::optional(call) : std::nullopt;
}

std::string describe(const Task& thread, const Memory& memory, const BlockedCall& call) {
  std::string_view kinds = syscalls::common_signatures().find(call.number);
  if (kinds.empty()) kinds = syscalls::further_signatures().find(call.number);
  if (kinds.empty()) return fmt::format("syscall({})", call.number);
  std::string text = std::string(take_field(kinds, '(')) + "(";
  for (size_t i = 0; i < kinds.size(); i++) {
    const uint64_t value = call.arguments[i];
    std::error_code closed;
    text += i != 0 ? ", " : "";
    if (kinds[i] == 'e') {
      const auto fd = static_cast<int>(value);
      const std::string link = thread.path(fmt::format("fd/{}", fd));
      text += fmt::format("{}<{}>", fd, std::filesystem::read_symlink(link, closed).native());
    } else if (kinds[i] == 's') {
      text += '"' + string_at(memory, value) + '"';
    } else {
      text += value <= UINT16_MAX ? std::to_string(value) : fmt::format("{:#x}", value);
    }
  }
  return reader::printable(text) + ")";
}

}  // namespace ftrace::attach
