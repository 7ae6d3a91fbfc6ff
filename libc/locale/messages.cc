// <libintl.h>. No message is translated, but each setting is kept for a program that asks for it.

#include <libintl.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/lock.h"

using namespace libc;

namespace {

struct Domain {
  char* name;
  char* folder;
  char* codeset;
  Domain* next;
};

Domain* domains;
char* chosen;

// Finds or creates the domain. Returns null if there is no memory.
Domain* domain_named(const char* name) {
  for (Domain* domain = domains; domain; domain = domain->next) {
    if (strcmp(domain->name, name) == 0) return domain;
  }
  auto* domain = static_cast<Domain*>(malloc(sizeof(Domain) + strlen(name) + 1));
  if (!domain) return nullptr;
  *domain = {reinterpret_cast<char*>(domain + 1), nullptr, nullptr, domains};
  memcpy(domain->name, name, strlen(name) + 1);
  return domains = domain;
}

char* bind(const char* name, char* Domain::*setting, const char* value, const char* usual) {
  const Guard guard(kEnvironmentLock);
  Domain* domain = name && *name ? domain_named(name) : nullptr;
  if (!domain) return nullptr;
  char*& kept = domain->*setting;
  if (value && (!kept || strcmp(kept, value) != 0)) {
    char* copy = strdup(value);
    if (!copy) return nullptr;
    free(kept);
    kept = copy;
  }
  return kept ? kept : const_cast<char*>(usual);
}

}  // namespace

char* gettext(const char* message) { return const_cast<char*>(message); }
char* dgettext(const char* /*domain*/, const char* message) { return gettext(message); }
char* dcgettext(const char* /*domain*/, const char* message, int /*category*/) {
  return gettext(message);
}

char* ngettext(const char* one, const char* many, unsigned long count) {
  return const_cast<char*>(count == 1 ? one : many);
}
char* dngettext(const char* /*domain*/, const char* one, const char* many, unsigned long count) {
  return ngettext(one, many, count);
}
char* dcngettext(const char* /*domain*/, const char* one, const char* many, unsigned long count,
                 int /*category*/) {
  return ngettext(one, many, count);
}

char* textdomain(const char* name) {
  const Guard guard(kEnvironmentLock);
  if (name && !(chosen && strcmp(name, chosen) == 0)) {
    char* copy = *name ? strdup(name) : nullptr;
    if (*name && !copy) return nullptr;
    free(chosen);
    chosen = copy;
  }
  return chosen ? chosen : const_cast<char*>("messages");
}

char* bindtextdomain(const char* name, const char* folder) {
  return bind(name, &Domain::folder, folder, "/usr/share/locale");
}

char* bind_textdomain_codeset(const char* name, const char* codeset) {
  return bind(name, &Domain::codeset, codeset, nullptr);
}
