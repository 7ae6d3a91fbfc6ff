// Finding a line of /etc/services.
#pragma once

#include <netdb.h>

#include "libc/net/table.h"

namespace libc {

constexpr char kServicesPath[] = "/etc/services";

// Reads on to the first entry that matches. A null name or protocol, or a port of -1, matches any.
// The port is in network order, and the entry points into the table's line.
bool find_service(Table& table, const char* name, int port, const char* protocol, servent& entry);

}  // namespace libc
