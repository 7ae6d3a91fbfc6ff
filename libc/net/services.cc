// The services in /etc/services and the protocols in /etc/protocols.

#include "libc/net/services.h"

#include <stdlib.h>
#include <string.h>

using namespace libc;

namespace {

constexpr char kProtocolsPath[] = "/etc/protocols";

// A search has a table of its own, so that it does not disturb a listing.
constinit Table listed_services(kServicesPath);
constinit Table listed_protocols(kProtocolsPath);

// The template argument gives the search by name and the search by number separate static results.
enum class Key { kName, kNumber };

template <Key>
servent* search_services(const char* name, int port, const char* protocol) {
  static constinit Table table(kServicesPath);
  static servent entry;
  const bool found = find_service(table, name, port, protocol, entry);
  table.rewind();
  return found ? &entry : nullptr;
}

bool next_protocol(Table& table, protoent& entry) {
  if (!table.next()) return false;
  entry = {table.words()[0], table.words() + 2, atoi(table.words()[1])};
  return true;
}

template <Key>
protoent* search_protocols(const char* name, int number) {
  static constinit Table table(kProtocolsPath);
  static protoent entry;
  bool found = false;
  while (!found && next_protocol(table, entry))
    found = name ? table.has_name(0, name, strcmp) : entry.p_proto == number;
  table.rewind();
  return found ? &entry : nullptr;
}

}  // namespace

bool libc::find_service(Table& table, const char* name, int port, const char* protocol,
                        servent& entry) {
  while (table.next()) {
    char** words = table.words();
    char* slash = nullptr;
    const int its_port = htons(strtoul(words[1], &slash, 10));
    if (*slash != '/' || (port != -1 && port != its_port)) continue;
    if ((name && !table.has_name(0, name, strcmp)) ||
        (protocol && strcmp(protocol, slash + 1) != 0))
      continue;
    entry = {words[0], words + 2, its_port, slash + 1};
    return true;
  }
  return false;
}

servent* getservbyname(const char* name, const char* protocol) {
  return search_services<Key::kName>(name, -1, protocol);
}
servent* getservbyport(int port, const char* protocol) {
  return port < 0 ? nullptr : search_services<Key::kNumber>(nullptr, port, protocol);
}
void setservent(int /*stay_open*/) { listed_services.rewind(); }
void endservent() { listed_services.rewind(); }

servent* getservent() {
  static servent entry;
  return find_service(listed_services, nullptr, -1, nullptr, entry) ? &entry : nullptr;
}

protoent* getprotobyname(const char* name) { return search_protocols<Key::kName>(name, 0); }
protoent* getprotobynumber(int number) { return search_protocols<Key::kNumber>(nullptr, number); }
void setprotoent(int /*stay_open*/) { listed_protocols.rewind(); }
void endprotoent() { listed_protocols.rewind(); }

protoent* getprotoent() {
  static protoent entry;
  return next_protocol(listed_protocols, entry) ? &entry : nullptr;
}
