// getaddrinfo and getnameinfo.

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/base/text_table.h"
#include "libc/net/hosts.h"
#include "libc/net/services.h"

using namespace libc;

namespace {

constexpr KeyedText<signed char> kMessageList[] = {
    {EAI_BADFLAGS, "Bad value for ai_flags"},
    {EAI_NONAME, "Name or service not known"},
    {EAI_AGAIN, "Temporary failure in name resolution"},
    {EAI_FAIL, "Non-recoverable failure in name resolution"},
    {EAI_NODATA, "No address associated with hostname"},
    {EAI_FAMILY, "ai_family not supported"},
    {EAI_SOCKTYPE, "ai_socktype not supported"},
    {EAI_SERVICE, "Servname not supported for ai_socktype"},
    {EAI_ADDRFAMILY, "Address family for hostname not supported"},
    {EAI_MEMORY, "Memory allocation failure"},
    {EAI_SYSTEM, "System error"},
    {EAI_OVERFLOW, "Result too large for supplied buffer"}};
constexpr TextTable<kMessageList> kMessages;

Address mapped_to_ipv6(const Address& address) {
  Address mapped = {AF_INET6};
  mapped.bytes.s6_addr32[2] = htonl(0xffff);
  mapped.bytes.s6_addr32[3] = address.bytes.s6_addr32[0];
  return mapped;
}

Address unmapped(const Address& address) {
  if (address.family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address.bytes)) return address;
  Address plain = {AF_INET};
  plain.bytes.s6_addr32[0] = address.bytes.s6_addr32[3];
  return plain;
}

// The answer has an entry for each pair of an address and a kind of socket.
class Resolver {
 public:
  explicit Resolver(const addrinfo& hints) : hints_(hints) {}
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver() { freeaddrinfo(first_); }

  int choose_sockets(const char* service) {
    static constexpr Socket kKinds[] = {{SOCK_STREAM, IPPROTO_TCP, "tcp"},
                                        {SOCK_DGRAM, IPPROTO_UDP, "udp"},
                                        {SOCK_RAW, 0, nullptr}};
    char* end = nullptr;
    const unsigned long number = service ? strtoul(service, &end, 10) : 0;
    const bool is_number = !service || *end == '\0';
    if (!is_number && (hints_.ai_flags & AI_NUMERICSERV)) return EAI_NONAME;
    const bool is_chosen = hints_.ai_socktype != 0 || hints_.ai_protocol != 0;
    bool is_known = false;
    for (Socket socket : kKinds) {
      if (socket.type == SOCK_RAW) socket.protocol = hints_.ai_protocol;
      if (hints_.ai_socktype != 0 && hints_.ai_socktype != socket.type) continue;
      if (hints_.ai_protocol != 0 && hints_.ai_protocol != socket.protocol) continue;
      if (is_chosen && is_known) break;
      is_known = true;
      if (is_chosen && socket.type == SOCK_RAW && service && *service) break;
      socket.port = htons(number);
      if (is_number ? number <= UINT16_MAX : find_port(service, socket))
        sockets_[socket_count_++] = socket;
    }
    return socket_count_ != 0 ? 0 : is_known ? EAI_SERVICE : EAI_SOCKTYPE;
  }

  int add_this_host() {
    const bool any = hints_.ai_flags & AI_PASSIVE;
    const Address ipv4 = parse_address(any ? "0.0.0.0" : "127.0.0.1");
    const Address ipv6 = parse_address(any ? "::" : "::1");
    add_if_wanted(any ? ipv4 : ipv6, nullptr);
    add_if_wanted(any ? ipv6 : ipv4, nullptr);
    return 0;
  }

  int add_host(const char* name) {
    const bool maps = hints_.ai_family == AF_INET6 && (hints_.ai_flags & AI_V4MAPPED);
    Address address = parse_address(name);
    if (address.family != AF_UNSPEC) {
      if (hints_.ai_family == AF_INET) address = unmapped(address);
      add_if_wanted(maps && address.family == AF_INET ? mapped_to_ipv6(address) : address, name);
      return first_ ? 0 : EAI_ADDRFAMILY;
    }
    if (hints_.ai_flags & AI_NUMERICHOST) return EAI_NONAME;
    ScopedTable hosts(kHostsPath);
    while (find_host(hosts, name, address)) add_if_wanted(address, hosts.words()[1]);
    if (maps && (!first_ || (hints_.ai_flags & AI_ALL))) {
      for (hosts.rewind(); find_host(hosts, name, address);) {
        if (address.family == AF_INET) add_if_wanted(mapped_to_ipv6(address), hosts.words()[1]);
      }
    }
    return first_ ? 0 : EAI_NONAME;
  }

  int finish(int error, addrinfo** result) {
    if (lacks_memory_) return EAI_MEMORY;
    if (error != 0) return error;
    *result = first_;
    first_ = nullptr;
    return 0;
  }

 private:
  struct Socket {
    int type;
    int protocol;
    const char* protocol_name;
    in_port_t port = 0;
  };

  // Each entry is one allocation, so that freeaddrinfo can free any tail of the list.
  struct Entry {
    addrinfo info;
    union {
      sockaddr_in6 ipv6;
      sockaddr_in ipv4;
    };
  };

  static bool find_port(const char* service, Socket& socket) {
    ScopedTable services(kServicesPath);
    servent entry = {};
    const bool found =
        socket.protocol_name && find_service(services, service, -1, socket.protocol_name, entry);
    socket.port = entry.s_port;
    return found;
  }

  void add_if_wanted(const Address& address, const char* name) {
    if (hints_.ai_family != AF_UNSPEC && hints_.ai_family != address.family) return;
    for (int i = 0; i < socket_count_; i++)
      add(address, sockets_[i], !first_ && (hints_.ai_flags & AI_CANONNAME) ? name : nullptr);
  }

  void add(const Address& address, const Socket& socket, const char* name) {
    const size_t name_size = name ? strlen(name) + 1 : 0;
    auto* entry = static_cast<Entry*>(malloc(sizeof(Entry) + name_size));
    lacks_memory_ |= !entry;
    if (!entry) return;
    const bool is_ipv4 = address.family == AF_INET;
    *entry = {{hints_.ai_flags, address.family, socket.type, socket.protocol,
               static_cast<socklen_t>(is_ipv4 ? sizeof entry->ipv4 : sizeof entry->ipv6),
               reinterpret_cast<sockaddr*>(&entry->ipv6), nullptr, nullptr},
              {{AF_INET6, socket.port, 0, address.bytes, address.scope}}};
    if (is_ipv4) entry->ipv4 = {AF_INET, socket.port, {address.bytes.s6_addr32[0]}, {}};
    if (name)
      entry->info.ai_canonname =
          static_cast<char*>(memcpy(static_cast<void*>(entry + 1), name, name_size));
    *end_ = &entry->info;
    end_ = &entry->info.ai_next;
  }

  addrinfo hints_;
  Socket sockets_[3] = {};
  int socket_count_ = 0;
  addrinfo* first_ = nullptr;
  addrinfo** end_ = &first_;
  bool lacks_memory_ = false;
};

int copy_out(char* to, const char* text, size_t size) {
  return strlcpy(to, text, size) < size ? 0 : EAI_OVERFLOW;
}

int name_host(const Address& address, char* name, size_t size, int flags) {
  ScopedTable hosts(kHostsPath);
  if (!(flags & NI_NUMERICHOST) && find_host(hosts, unmapped(address)))
    return copy_out(name, hosts.words()[1], size);
  if (flags & NI_NAMEREQD) return EAI_NONAME;
  char text[INET6_ADDRSTRLEN + 1 + IF_NAMESIZE];
  inet_ntop(address.family, &address.bytes, text, sizeof text);
  if (address.scope != 0) {
    char* scope = stpcpy(strchr(text, '\0'), "%");
    if (!is_on_link(address.bytes) || !if_indextoname(address.scope, scope))
      snprintf(scope, IF_NAMESIZE, "%u", address.scope);
  }
  return copy_out(name, text, size);
}

int name_service(in_port_t port, char* name, size_t size, int flags) {
  ScopedTable services(kServicesPath);
  servent entry = {};
  if (!(flags & NI_NUMERICSERV) &&
      find_service(services, nullptr, port, flags & NI_DGRAM ? "udp" : "tcp", entry))
    return copy_out(name, entry.s_name, size);
  return static_cast<size_t>(snprintf(name, size, "%u", ntohs(port))) < size ? 0 : EAI_OVERFLOW;
}

}  // namespace

int getaddrinfo(const char* host, const char* service, const addrinfo* given, addrinfo** result) {
  constexpr int kFlags = AI_PASSIVE | AI_CANONNAME | AI_NUMERICHOST | AI_V4MAPPED | AI_ALL |
                         AI_ADDRCONFIG | AI_NUMERICSERV;
  addrinfo hints = {};
  hints.ai_flags = AI_V4MAPPED | AI_ADDRCONFIG;
  if (given) hints = *given;
  if (host && strcmp(host, "*") == 0) host = nullptr;
  if (!host && !service) return EAI_NONAME;
  if ((hints.ai_flags & ~kFlags) || ((hints.ai_flags & AI_CANONNAME) && !host)) return EAI_BADFLAGS;
  if (hints.ai_family != AF_UNSPEC && hints.ai_family != AF_INET && hints.ai_family != AF_INET6)
    return EAI_FAMILY;
  Resolver resolver(hints);
  if (const int error = resolver.choose_sockets(service)) return error;
  return resolver.finish(host ? resolver.add_host(host) : resolver.add_this_host(), result);
}

void freeaddrinfo(addrinfo* list) {
  while (addrinfo* entry = list) {
    list = entry->ai_next;
    free(entry);
  }
}

int getnameinfo(const sockaddr* socket, socklen_t size, char* host, socklen_t host_size,
                char* service, socklen_t service_size, int flags) {
  if (flags & ~(NI_NUMERICHOST | NI_NUMERICSERV | NI_NOFQDN | NI_NAMEREQD | NI_DGRAM))
    return EAI_BADFLAGS;
  const auto* ipv4 = reinterpret_cast<const sockaddr_in*>(socket);
  const auto* ipv6 = reinterpret_cast<const sockaddr_in6*>(socket);
  Address address = {AF_INET};
  if (socket && size >= sizeof *ipv4 && socket->sa_family == AF_INET) {
    address.bytes.s6_addr32[0] = ipv4->sin_addr.s_addr;
  } else if (socket && size >= sizeof *ipv6 && socket->sa_family == AF_INET6) {
    address = {AF_INET6, ipv6->sin6_addr, ipv6->sin6_scope_id};
  } else {
    return EAI_FAMILY;
  }
  if (!host && !service && (flags & NI_NAMEREQD)) return EAI_NONAME;
  const int error = host && host_size != 0 ? name_host(address, host, host_size, flags) : 0;
  // Both kinds of address have the port in the same place.
  return error == 0 && service && service_size != 0
             ? name_service(ipv4->sin_port, service, service_size, flags)
             : error;
}

const char* gai_strerror(int error) {
  const char* message = kMessages.find(error);
  return message ? message : "Unknown error";
}
