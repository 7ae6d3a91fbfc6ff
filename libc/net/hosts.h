// The addresses of hosts: as numbers, and in /etc/hosts.
#pragma once

#include <netinet/in.h>

#include "libc/net/table.h"

namespace libc {

constexpr char kHostsPath[] = "/etc/hosts";

struct Address {
  int family = AF_UNSPEC;
  in6_addr bytes = {};  // an IPv4 address is the first four
  uint32_t scope = 0;

  size_t size() const { return family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr); }
};

// Whether the address means something on one link only, so that its scope is an interface.
inline bool is_on_link(const in6_addr& address) {
  return IN6_IS_ADDR_LINKLOCAL(&address) || IN6_IS_ADDR_MC_LINKLOCAL(&address);
}

// Reads IPv4 in any of inet_aton's forms, or IPv6 with perhaps a %scope. The family stays
// AF_UNSPEC if the text is neither.
Address parse_address(const char* text);

// These read on to the first line that matches. Its second word is the host's canonical name.
bool find_host(Table& table, const char* name, Address& address);
bool find_host(Table& table, const Address& address);

}  // namespace libc
