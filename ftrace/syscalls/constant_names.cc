// The names of the constants in system calls.

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "ftrace/base/bytes.h"
#include "ftrace/format/name_table.h"
#include "ftrace/format/units.h"
#include "ftrace/syscalls/value_writer.h"

namespace ftrace::syscalls {
namespace {

// Each text is the letter of the value's kind, then its name.
#define NAME(kind, name) \
  { static_cast<uint32_t>(name), #kind #name }
// clang-format off
constexpr Named kValueList[] = {
    NAME(D, AT_FDCWD),        NAME(O, O_RDONLY),            NAME(O, O_WRONLY),
    NAME(O, O_RDWR),          NAME(W, SEEK_SET),            NAME(W, SEEK_CUR),
    NAME(W, SEEK_END),        NAME(P, PROT_NONE),           NAME(H, SIG_BLOCK),
    NAME(H, SIG_UNBLOCK),     NAME(H, SIG_SETMASK),         NAME(c, F_DUPFD),
    NAME(c, F_GETFD),         NAME(c, F_SETFD),             NAME(c, F_GETFL),
    NAME(c, F_SETFL),         NAME(c, F_GETLK),             NAME(c, F_SETLK),
    NAME(c, F_SETLKW),        NAME(I, TCGETS),              NAME(I, TCSETS),
    NAME(I, TIOCGWINSZ),      NAME(I, FIONREAD),            NAME(f, AF_UNIX),
    NAME(f, AF_INET),         NAME(f, AF_INET6),            NAME(t, SOCK_STREAM),
    NAME(t, SOCK_DGRAM),      NAME(V, MADV_DONTNEED),       NAME(R, RLIMIT_FSIZE),
    NAME(R, RLIMIT_STACK),    NAME(R, RLIMIT_CORE),         NAME(R, RLIMIT_AS),
    NAME(R, RLIMIT_NOFILE),   NAME(C, CLOCK_REALTIME),      NAME(C, CLOCK_MONOTONIC),
    NAME(c, F_DUPFD_CLOEXEC), NAME(K, F_OK),                {0, "X" "FUTEX_WAIT"},
    {1, "X" "FUTEX_WAKE"},    {9, "X" "FUTEX_WAIT_BITSET"},
};

constexpr Named kFlagList[] = {
    NAME(O, O_CREAT),                NAME(O, O_EXCL),             NAME(O, O_NOCTTY),
    NAME(O, O_TRUNC),                NAME(O, O_APPEND),           NAME(O, O_NONBLOCK),
    NAME(O, O_TMPFILE),              NAME(O, O_PATH),             NAME(O, O_DIRECTORY),
    NAME(O, O_NOFOLLOW),             NAME(O, O_CLOEXEC),          NAME(P, PROT_READ),
    NAME(P, PROT_WRITE),             NAME(P, PROT_EXEC),          NAME(M, MAP_SHARED),
    NAME(M, MAP_PRIVATE),            NAME(M, MAP_FIXED),          NAME(M, MAP_ANONYMOUS),
    NAME(M, MAP_NORESERVE),          NAME(M, MAP_STACK),          NAME(t, SOCK_NONBLOCK),
    NAME(t, SOCK_CLOEXEC),           NAME(E, O_NONBLOCK),         NAME(E, O_CLOEXEC),
    NAME(A, AT_REMOVEDIR),           NAME(A, AT_EMPTY_PATH),      NAME(A, AT_SYMLINK_NOFOLLOW),
    NAME(K, R_OK),                   NAME(K, W_OK),               NAME(K, X_OK),
    NAME(G, WNOHANG),                NAME(G, WUNTRACED),          NAME(Q, POLLIN),
    NAME(Q, POLLOUT),                NAME(Q, POLLERR),            NAME(Q, POLLHUP),
    {128, "X" "FUTEX_PRIVATE_FLAG"}, {256, "X" "FUTEX_REALTIME"},
};
// clang-format on
#undef NAME

// In the order of their numbers, from 0, and without the E.
constexpr std::string_view kErrors =
    " PERM NOENT SRCH INTR IO NXIO 2BIG NOEXEC BADF CHILD AGAIN NOMEM ACCES FAULT NOTBLK BUSY "
    "EXIST XDEV NODEV NOTDIR ISDIR INVAL NFILE MFILE NOTTY TXTBSY FBIG NOSPC SPIPE ROFS MLINK "
    "PIPE DOM RANGE DEADLK NAMETOOLONG NOLCK NOSYS NOTEMPTY LOOP  NOMSG IDRM CHRNG L2NSYNC "
    "L3HLT L3RST LNRNG UNATCH NOCSI L2HLT BADE BADR XFULL NOANO BADRQC BADSLT  BFONT NOSTR "
    "NODATA TIME NOSR NONET NOPKG REMOTE NOLINK ADV SRMNT COMM PROTO MULTIHOP DOTDOT BADMSG "
    "OVERFLOW NOTUNIQ BADFD REMCHG LIBACC LIBBAD LIBSCN LIBMAX LIBEXEC ILSEQ RESTART STRPIPE "
    "USERS NOTSOCK DESTADDRREQ MSGSIZE PROTOTYPE NOPROTOOPT PROTONOSUPPORT SOCKTNOSUPPORT "
    "OPNOTSUPP PFNOSUPPORT AFNOSUPPORT ADDRINUSE ADDRNOTAVAIL NETDOWN NETUNREACH NETRESET "
    "CONNABORTED CONNRESET NOBUFS ISCONN NOTCONN SHUTDOWN TOOMANYREFS TIMEDOUT CONNREFUSED "
    "HOSTDOWN HOSTUNREACH ALREADY INPROGRESS STALE UCLEAN NOTNAM NAVAIL ISNAM REMOTEIO DQUOT "
    "NOMEDIUM MEDIUMTYPE CANCELED NOKEY KEYEXPIRED KEYREVOKED KEYREJECTED OWNERDEAD "
    "NOTRECOVERABLE RFKILL HWPOISON ";

constexpr auto kValues = pack<kValueList>();
constexpr auto kFlags = pack<kFlagList>();

// The bits that hold one of kValues. The others are flags.
int value_bits(char kind) {
  if (kind == 'O') return O_ACCMODE;
  if (kind == 't' || kind == 'X') return 0xf;
  return std::string_view("PMEAKGQ").find(kind) != std::string_view::npos ? 0 : -1;
}

}  // namespace

bool ValueWriter::exact_name(char kind, int value) {
  const std::string_view name =
      kind == 'S' ? signal_name(value) : tail(NameTable(kValues).find(value, kind), 1);
  if (name.empty()) return false;
  if (kind == 'S') put("SIG");
  put(name);
  return true;
}

void ValueWriter::flags(char kind, int value, bool after_name) {
  NameTable table = kFlags;
  for (Named flag = {}; value != 0 && table.take(flag);) {
    if (flag.text[0] != kind || (value & flag.number) != flag.number) continue;
    if (after_name) put('|');
    put(tail(flag.text, 1));
    value &= ~flag.number;
    after_name = true;
  }
  if (value == 0) return;
  if (after_name) put('|');
  hexadecimal(static_cast<unsigned>(value));
}

void ValueWriter::named(char kind, int value) {
  const int bits = value_bits(kind);
  const bool has_value = bits != 0 || value == 0;
  if (has_value && !exact_name(kind, value & bits)) decimal(value & bits);
  flags(kind, value & ~bits, has_value);
}

void ValueWriter::error_name(int error) {
  std::string_view rest = kErrors;
  std::string_view name;
  for (int i = 0; i <= error; i++) name = take_field(rest, ' ');
  if (name.empty()) {
    put("errno ");
    return decimal(error);
  }
  put('E');
  put(name);
}

}  // namespace ftrace::syscalls
