#include "ftrace/syscalls/describe.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <array>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"

namespace ftrace::syscalls {
namespace {

constexpr size_t kShownElements = 8;

bool has_failed(long result) { return result < 0 && result > -4096; }

bool needs_mode(long flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

// Each of the functions below shows the object at an address. The address may be unaligned, because
// the kernel allows that.
using Show = void (*)(ValueWriter& out, uintptr_t address);

// Shows the object if it is there, and otherwise the address.
void dereference(ValueWriter& out, uintptr_t address, size_t bytes, bool is_filled, Show show) {
  if (!is_filled || address == 0 || !out.is_readable(address, bytes)) return out.pointer(address);
  show(out, address);
}

void show_time(ValueWriter& out, uintptr_t address) {
  const auto time = load<timespec>(address);
  out.put('{');
  out.decimal(time.tv_sec);
  out.put(", ");
  out.decimal(time.tv_nsec);
  out.put('}');
}

void show_descriptors(ValueWriter& out, uintptr_t address) {
  const auto pair = load<std::array<int, 2>>(address);
  out.put('[');
  out.decimal(pair[0]);
  out.put(", ");
  out.decimal(pair[1]);
  out.put(']');
}

void show_file_status(ValueWriter& out, uintptr_t address) {
  out.put("{mode=");
  out.octal(load<mode_t>(address + offsetof(struct stat, st_mode)));
  out.put(", size=");
  out.decimal(load<off_t>(address + offsetof(struct stat, st_size)));
  out.put('}');
}

void show_wait_status(ValueWriter& out, uintptr_t address) {
  const auto status = load<int>(address);
  out.put('[');
  if (WIFEXITED(status)) {
    out.put("exit ");
    out.decimal(WEXITSTATUS(status));
  } else if (WIFSIGNALED(status)) {
    out.named('S', WTERMSIG(status));
  } else {
    out.hexadecimal(status);
  }
  out.put(']');
}

void show_signals(ValueWriter& out, uintptr_t address) {
  const auto set = load<sys::SignalSet>(address);
  if (set == ~0UL) return out.put("[all]");
  out.put('[');
  size_t shown = 0;
  for (unsigned long rest = set; rest != 0; rest &= rest - 1) {
    if (shown != 0) out.put(' ');
    if (shown++ == kShownElements) return out.put("...]");
    out.named('S', __builtin_ctzl(rest) + 1);
  }
  out.put(']');
}

// --strace assumes that every socket address has the size of an IPv4 one, and shows a port for all
// but AF_UNIX.
void show_address(ValueWriter& out, uintptr_t address, socklen_t given_bytes) {
  const bool is_old = out.is_for_strace();
  const size_t bytes =
      is_old ? sizeof(sockaddr_in) : std::min<size_t>(given_bytes, sizeof(sockaddr_storage));
  if (address == 0 || bytes < sizeof(sa_family_t) || !out.is_readable(address, bytes))
    return out.pointer(address);
  const auto family = load<sa_family_t>(address);
  const bool is_ipv4 = family == AF_INET && bytes >= sizeof(sockaddr_in);
  const bool is_ipv6 = family == AF_INET6 && bytes >= sizeof(sockaddr_in6);
  out.put('{');
  out.named('f', family);
  if (family == AF_UNIX && bytes > sizeof family) {
    const size_t abstract = !is_old && load<char>(address + sizeof family) == '\0' ? 1 : 0;
    out.put(abstract != 0 ? ", @" : ", ");
    out.string(address + sizeof family + abstract,
               is_old ? SIZE_MAX : bytes - sizeof family - abstract);
  } else if (is_ipv4 || is_ipv6 || is_old) {
    out.put(", ");
    for (int i = 0; is_ipv4 && i < 4; i++) {
      out.decimal(load<uint8_t>(address + offsetof(sockaddr_in, sin_addr) + i));
      out.put(i < 3 ? "." : ", ");
    }
    for (int i = 0; is_ipv6 && i < 8; i++) {
      const uintptr_t group = address + offsetof(sockaddr_in6, sin6_addr) + 2 * i;
      out.digits(__builtin_bswap16(load<uint16_t>(group)), 16);
      out.put(i < 7 ? ":" : ", ");
    }
    out.put("port ");
    out.decimal(__builtin_bswap16(load<in_port_t>(address + offsetof(sockaddr_in, sin_port))));
  }
  out.put('}');
}

void show_action(ValueWriter& out, uintptr_t address) {
  constexpr uintptr_t kDefault = 0;
  constexpr uintptr_t kIgnore = 1;
  const auto handler = load<uintptr_t>(address + offsetof(sys::SignalAction, handler));
  out.put('{');
  handler <= kIgnore ? out.put(handler == kDefault ? "SIG_DFL" : "SIG_IGN") : out.pointer(handler);
  out.put('}');
}

void show_word(ValueWriter& out, uintptr_t address) { out.string(load<uintptr_t>(address)); }

void show_part(ValueWriter& out, uintptr_t address) {
  const auto part = load<iovec>(address);
  out.bytes(address_of(part.iov_base), part.iov_len);
}

void show_polled(ValueWriter& out, uintptr_t address) {
  const auto polled = load<pollfd>(address);
  out.put('{');
  out.decimal(polled.fd);
  out.put(", ");
  out.named('Q', polled.events);
  out.put(", ");
  out.named('Q', polled.revents);
  out.put('}');
}

void show_array(ValueWriter& out, uintptr_t address, size_t bytes, size_t count, Show show) {
  if (!out.is_readable(address, bytes)) return out.pointer(address);
  out.put('[');
  for (size_t i = 0; i < count; i++) {
    if (i != 0) out.put(", ");
    if (i == kShownElements) return out.put("...]");
    dereference(out, address + i * bytes, bytes, true, show);
  }
  out.put(']');
}

// Counts no further than it takes to know that some will not be shown.
size_t count_words(ValueWriter& out, uintptr_t address) {
  size_t count = 0;
  for (; address != 0 && count <= kShownElements && out.is_readable(address, sizeof address) &&
         load<uintptr_t>(address) != 0;
       address += sizeof address) {
    count++;
  }
  return count;
}

// `argument` points among the others, which some kinds consult.
void show_argument(ValueWriter& out, char kind, const long* argument, long result) {
  const long value = *argument;
  const bool succeeded = !has_failed(result);
  switch (kind) {
    case 'd':
      return out.decimal(static_cast<int>(value));
    case 'D':
    case 'e':
      kind == 'D' ? out.named(kind, value) : out.decimal(static_cast<int>(value));
      return out.file_of(value);
    case 'l':
      return out.decimal(value);
    case 'u':
      return out.unsigned_decimal(value);
    case 'x':
      return out.hexadecimal(value);
    case 'm':
    case 'o':
      return out.octal(static_cast<unsigned>(value));
    case 'p':
      return out.pointer(value);
    case 's':
      return out.string(value);
    case 'b':
      return out.bytes(value, argument[1]);
    case 'B':
      return succeeded ? out.bytes(value, result < argument[1] ? result : argument[1])
                       : out.pointer(value);
    case 'v':
      return show_array(out, value, sizeof(char*), count_words(out, value), show_word);
    case 'i':
      return show_array(out, value, sizeof(iovec), argument[1], show_part);
    case 'q':
      return show_array(out, value, sizeof(pollfd), argument[1], show_polled);
    case 'h':
      return dereference(out, value, sizeof(sys::SignalAction), true, show_action);
    case 'T':
    case 'U':
      return dereference(out, value, sizeof(timespec),
                         kind == 'T' || succeeded || out.is_for_strace(), show_time);
    case 'Z':
      return dereference(out, value, sizeof(sys::SignalSet), true, show_signals);
    case 'a':
      return show_address(out, value, argument[1]);
    case 'F':
      return dereference(out, value, 2 * sizeof(int), succeeded, show_descriptors);
    case 'N':
      return dereference(out, value, sizeof(struct stat), succeeded, show_file_status);
    case 'w':
      return dereference(out, value, sizeof(int), result > 0, show_wait_status);
    default:
      return out.named(kind, value);
  }
}

void describe_result(const SystemCall& call, ValueWriter& out) {
  const long number = call.number;
  out.begin();
  if (has_failed(call.result)) {
    out.put("-1");
    out.end(kResultSlot);
    out.begin();
    out.error_name(-call.result);
    return out.end(kErrorSlot);
  }
  if (number == __NR_mmap || number == __NR_mremap || number == __NR_brk) {
    out.hexadecimal(call.result);
  } else if (number == __NR_umask) {
    out.octal(call.result);
  } else {
    out.decimal(call.result);
  }
  out.end(kResultSlot);
}

}  // namespace

// The result comes first, so that long arguments cannot crowd it out.
void describe(const SystemCall& call, std::string_view kinds, int parts, uint8_t first_slot,
              ValueWriter& out) {
  constexpr std::string_view kFilledKinds = "BqFNUw";
  const bool has_returned = (parts & kOutcome) != 0;
  if (has_returned) describe_result(call, out);
  for (size_t i = 0; i < kinds.size(); i++) {
    if (kinds[i] == 'm' && !needs_mode(call.arguments[i - 1])) break;
    if ((parts & kArguments) == 0 && kFilledKinds.find(kinds[i]) == std::string_view::npos)
      continue;
    out.begin();
    show_argument(out, kinds[i], &call.arguments[i], has_returned ? call.result : -EINTR);
    out.end(first_slot + i);
  }
}

}  // namespace ftrace::syscalls
