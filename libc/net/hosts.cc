// Hosts, and the older functions that look them up.

#include "libc/net/hosts.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

__thread int host_error;

// The hostent that a look-up function returns, and its storage. It lasts until that function's next
// call.
class Answer {
 public:
  hostent* by_name(const char* name, int family) {
    Address address = parse_address(name);
    if (address.family != AF_UNSPEC) {
      strlcpy(number_, name, sizeof number_);
      addresses_[0] = address.bytes;
      return finish(number_, &no_alias_, address.family == family, address);
    }
    // The names come from the first matching line, and the addresses from all the matching lines.
    size_t count = 0;
    while (count == 0 && find_host(table_, name, address)) count = address.family == family;
    table_.rewind();
    if (count == 0) return finish(nullptr, nullptr, 0, address);
    count = 0;
    ScopedTable all(kHostsPath);
    for (Address each; count < kMostAddresses && find_host(all, name, each);) {
      if (each.family == family) addresses_[count++] = each.bytes;
    }
    return finish(table_.words()[1], table_.words() + 2, count, address);
  }

  hostent* by_address(const Address& address) {
    const bool found = find_host(table_, address);
    table_.rewind();
    addresses_[0] = address.bytes;
    return found ? finish(table_.words()[1], table_.words() + 2, 1, address)
                 : finish(nullptr, nullptr, 0, address);
  }

 private:
  static constexpr size_t kMostAddresses = 48;

  hostent* finish(char* name, char** aliases, size_t count, const Address& sample) {
    if (count == 0) host_error = HOST_NOT_FOUND;
    for (size_t i = 0; i < count; i++) list_[i] = reinterpret_cast<char*>(&addresses_[i]);
    list_[count] = nullptr;
    entry_ = {name, aliases, sample.family, static_cast<int>(sample.size()), list_};
    return count != 0 ? &entry_ : nullptr;
  }

  Table table_{kHostsPath};
  hostent entry_ = {};
  char number_[INET6_ADDRSTRLEN + IF_NAMESIZE] = {};
  char* no_alias_ = nullptr;
  in6_addr addresses_[kMostAddresses] = {};
  char* list_[kMostAddresses + 1] = {};
};

constinit Answer for_name;
constinit Answer for_address;

hostent* refuse_family() {
  host_error = NETDB_INTERNAL;
  return fail_null(EAFNOSUPPORT);
}

}  // namespace

Address libc::parse_address(const char* text) {
  Address address;
  if (!strpbrk(text, " \t\n\v\f\r") && inet_aton(text, reinterpret_cast<in_addr*>(&address.bytes)))
    return {AF_INET, address.bytes};
  char plain[INET6_ADDRSTRLEN] = {};
  const char* scope = strchrnul(text, '%');
  if (scope - text >= INET6_ADDRSTRLEN) return {};
  if (inet_pton(AF_INET6, static_cast<char*>(memcpy(plain, text, scope - text)), &address.bytes) !=
      1)
    return {};
  if (*scope++ != '\0') {
    char* end = nullptr;
    const unsigned long number = strtoul(scope, &end, 10);
    const bool is_number = is_digit(*scope) && *end == '\0' && number <= UINT32_MAX;
    address.scope = is_number ? number : is_on_link(address.bytes) ? if_nametoindex(scope) : 0;
    if (!is_number && address.scope == 0) return {};
  }
  address.family = AF_INET6;
  return address;
}

bool libc::find_host(Table& table, const char* name, Address& address) {
  while (table.next()) {
    if (!table.has_name(1, name, strcasecmp)) continue;
    address = parse_address(table.words()[0]);
    if (address.family != AF_UNSPEC) return true;
  }
  return false;
}

bool libc::find_host(Table& table, const Address& address) {
  while (table.next()) {
    const Address listed = parse_address(table.words()[0]);
    if (listed.family == address.family &&
        memcmp(&listed.bytes, &address.bytes, address.size()) == 0)
      return true;
  }
  return false;
}

LIBC_UNTRACED int* __h_errno_location() { return &host_error; }

hostent* gethostbyname(const char* name) { return for_name.by_name(name, AF_INET); }

hostent* gethostbyname2(const char* name, int family) {
  return family == AF_INET || family == AF_INET6 ? for_name.by_name(name, family) : refuse_family();
}

hostent* gethostbyaddr(const void* bytes, socklen_t size, int family) {
  Address address = {family};
  if ((family != AF_INET && family != AF_INET6) || size != address.size()) return refuse_family();
  memcpy(&address.bytes, bytes, size);
  return for_address.by_address(address);
}

const char* hstrerror(int error) {
  static constexpr const char* kMessages[] = {"Resolver Error 0 (no error)", "Unknown host",
                                              "Host name lookup failure", "Unknown server error",
                                              "No address associated with name"};
  if (error < 0) return "Resolver internal error";
  return error <= NO_DATA ? kMessages[error] : "Unknown resolver error";
}

void herror(const char* subject) {
  const bool named = subject && *subject;
  fprintf(stderr, "%s%s%s\n", named ? subject : "", named ? ": " : "", hstrerror(host_error));
}
