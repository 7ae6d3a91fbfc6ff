/* Internet addresses. */
#ifndef _NETINET_IN_H
#define _NETINET_IN_H

#include <features.h>
#include <stdint.h>
#include <sys/socket.h>

__BEGIN_DECLS

typedef uint16_t in_port_t;
typedef uint32_t in_addr_t;

struct in_addr {
  in_addr_t s_addr;
};

struct in6_addr {
  union {
    uint8_t __bytes[16];
    uint16_t __halves[8];
    uint32_t __words[4];
  } __address;
};
#define s6_addr __address.__bytes
#define s6_addr16 __address.__halves
#define s6_addr32 __address.__words

struct sockaddr_in {
  sa_family_t sin_family;
  in_port_t sin_port;
  struct in_addr sin_addr;
  unsigned char sin_zero[8];
};

struct sockaddr_in6 {
  sa_family_t sin6_family;
  in_port_t sin6_port;
  uint32_t sin6_flowinfo;
  struct in6_addr sin6_addr;
  uint32_t sin6_scope_id;
};

struct ip_mreq {
  struct in_addr imr_multiaddr;
  struct in_addr imr_interface;
};

struct ipv6_mreq {
  struct in6_addr ipv6mr_multiaddr;
  unsigned ipv6mr_interface;
};

#define INADDR_ANY 0U
#define INADDR_LOOPBACK 0x7f000001U
#define INADDR_BROADCAST 0xffffffffU
#define INADDR_NONE 0xffffffffU
/* clang-format off */
#define IN6ADDR_ANY_INIT {{{0}}}
#define IN6ADDR_LOOPBACK_INIT {{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}}}
/* clang-format on */
#define INET_ADDRSTRLEN 16
#define INET6_ADDRSTRLEN 46
#define IPPROTO_IP 0
#define IPPROTO_ICMP 1
#define IPPROTO_TCP 6
#define IPPROTO_UDP 17
#define IPPROTO_IPV6 41
#define IPPROTO_ICMPV6 58
#define IPPROTO_RAW 255
#define IPPORT_RESERVED 1024
#define IN_LOOPBACKNET 127
#define SOL_IP 0
#define SOL_IPV6 41
#define IP_TOS 1
#define IP_TTL 2
#define IP_HDRINCL 3
#define IP_OPTIONS 4
#define IP_MULTICAST_IF 32
#define IP_MULTICAST_TTL 33
#define IP_MULTICAST_LOOP 34
#define IP_ADD_MEMBERSHIP 35
#define IP_DROP_MEMBERSHIP 36
#define IPV6_UNICAST_HOPS 16
#define IPV6_MULTICAST_IF 17
#define IPV6_MULTICAST_HOPS 18
#define IPV6_MULTICAST_LOOP 19
#define IPV6_JOIN_GROUP 20
#define IPV6_LEAVE_GROUP 21
#define IPV6_ADD_MEMBERSHIP 20
#define IPV6_DROP_MEMBERSHIP 21
#define IPV6_TCLASS 67
#define IPV6_V6ONLY 26

#define __IN6_WORD(address, n) (((const struct in6_addr*)(address))->s6_addr32[n])
#define __IN6_HALF_ZERO(address) (__IN6_WORD(address, 0) == 0 && __IN6_WORD(address, 1) == 0)
#define IN6_IS_ADDR_UNSPECIFIED(address) \
  (__IN6_HALF_ZERO(address) && __IN6_WORD(address, 2) == 0 && __IN6_WORD(address, 3) == 0)
#define IN6_IS_ADDR_LOOPBACK(address) \
  (__IN6_HALF_ZERO(address) && __IN6_WORD(address, 2) == 0 && __IN6_WORD(address, 3) == 0x01000000)
#define IN6_IS_ADDR_V4MAPPED(address) \
  (__IN6_HALF_ZERO(address) && __IN6_WORD(address, 2) == 0xffff0000)
#define IN6_IS_ADDR_MULTICAST(address) ((__IN6_WORD(address, 0) & 0xff) == 0xff)
#define IN6_IS_ADDR_LINKLOCAL(address) ((__IN6_WORD(address, 0) & 0xc0ff) == 0x80fe)
#define IN6_IS_ADDR_SITELOCAL(address) ((__IN6_WORD(address, 0) & 0xc0ff) == 0xc0fe)
#define IN6_IS_ADDR_V4COMPAT(address) \
  (__IN6_HALF_ZERO(address) && __IN6_WORD(address, 2) == 0 && (__IN6_WORD(address, 3) & 0xfeffffff))
#define __IN6_GROUP_SCOPE(address, scope) \
  ((__IN6_WORD(address, 0) & 0xfff) == ((scope) << 8 | 0xff))
#define IN6_IS_ADDR_MC_NODELOCAL(address) __IN6_GROUP_SCOPE(address, 1)
#define IN6_IS_ADDR_MC_LINKLOCAL(address) __IN6_GROUP_SCOPE(address, 2)
#define IN6_IS_ADDR_MC_SITELOCAL(address) __IN6_GROUP_SCOPE(address, 5)
#define IN6_IS_ADDR_MC_ORGLOCAL(address) __IN6_GROUP_SCOPE(address, 8)
#define IN6_IS_ADDR_MC_GLOBAL(address) __IN6_GROUP_SCOPE(address, 14)
#define IN6_ARE_ADDR_EQUAL(a, b) (__builtin_memcmp(a, b, sizeof(struct in6_addr)) == 0)
#define IN_MULTICAST(address) ((in_addr_t)(address) >> 28 == 14)

extern const struct in6_addr in6addr_any, in6addr_loopback;

uint32_t htonl(uint32_t);
uint16_t htons(uint16_t);
uint32_t ntohl(uint32_t);
uint16_t ntohs(uint16_t);

__END_DECLS

#endif
