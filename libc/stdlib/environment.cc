// The environment. What setenv allocates is never freed, since the program may still point to it.

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/program.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

// The array that the libc has allocated, if any. The program may have set `environ` to another.
char** own_array;

// The entries that setenv has made, so that setting a value again takes no more memory.
// They are in a table with open addressing, which is never more than half full.
char** made;
size_t made_capacity;
size_t made_count;

bool is_name(const char* name) { return name && *name && !strchr(name, '='); }

LIBC_INLINE bool is_named(const char* entry, const char* name, size_t length) {
  return *entry == *name && strncmp(entry, name, length) == 0 && entry[length] == '=';
}

char** find(const char* name, size_t length) {
  for (char** entry = environ; entry && *entry; entry++) {
    if (is_named(*entry, name, length)) return entry;
  }
  return nullptr;
}

int put(char* text, size_t name_length) {
  if (char** entry = find(text, name_length)) {
    *entry = text;
    return 0;
  }
  size_t count = 0;
  while (environ && environ[count]) count++;
  const bool in_own_array = environ == own_array;
  auto* array =
      static_cast<char**>(realloc(in_own_array ? own_array : nullptr, (count + 2) * sizeof(char*)));
  if (!array) return -1;
  if (!in_own_array) memcpy(array, environ, count * sizeof(char*));
  array[count] = text;
  array[count + 1] = nullptr;
  environ = own_array = array;
  return 0;
}

// Where `text` is in a table, or else where it would go.
char*& slot_for(const char* text, char** table, size_t capacity) {
  size_t hash = 0;
  for (const char* at = text; *at; at++) hash = (hash ^ hash >> 29 ^ *at) * 0x9e3779b97f4a7c15;
  for (size_t index = hash >> 32;; index++) {
    char*& slot = table[index & (capacity - 1)];
    if (!slot || strcmp(slot, text) == 0) return slot;
  }
}

bool grow_table() {
  const size_t capacity = made_capacity != 0 ? 2 * made_capacity : 32;
  auto* table = static_cast<char**>(malloc(capacity * sizeof(char*)));
  if (!table) return false;
  memset(table, 0, capacity * sizeof(char*));
  for (size_t i = 0; i < made_capacity; i++) {
    if (made[i]) slot_for(made[i], table, capacity) = made[i];
  }
  free(made);
  made = table;
  made_capacity = capacity;
  return true;
}

char* make_entry(const char* name, const char* value) {
  if (2 * made_count == made_capacity && !grow_table()) return nullptr;
  auto* fresh = static_cast<char*>(malloc(strlen(name) + strlen(value) + 2));
  if (!fresh) return nullptr;
  stpcpy(stpcpy(stpcpy(fresh, name), "="), value);
  char*& slot = slot_for(fresh, made, made_capacity);
  if (slot) {
    free(fresh);
    return slot;
  }
  made_count++;
  return slot = fresh;
}

}  // namespace

char* getenv(const char* name) {
  const size_t length = strlen(name);
  char** entry = find(name, length);
  return entry ? *entry + length + 1 : nullptr;
}

char* secure_getenv(const char* name) {
  return auxiliary_value(AT_SECURE) ? nullptr : getenv(name);
}

int setenv(const char* name, const char* value, int overwrite) {
  if (!is_name(name)) return fail(EINVAL);
  const Guard guard(kEnvironmentLock);
  if (!overwrite && getenv(name)) return 0;
  char* text = make_entry(name, value);
  return text ? put(text, strlen(name)) : -1;
}

int unsetenv(const char* name) {
  if (!is_name(name)) return fail(EINVAL);
  const Guard guard(kEnvironmentLock);
  const size_t length = strlen(name);
  char** kept = find(name, length);
  if (!kept) return 0;
  for (char** entry = kept; *entry; entry++) {
    if (!is_named(*entry, name, length)) *kept++ = *entry;
  }
  *kept = nullptr;
  return 0;
}

int putenv(char* text) {
  const char* equals = strchr(text, '=');
  if (!equals) return unsetenv(text);
  const Guard guard(kEnvironmentLock);
  return put(text, equals - text);
}

int clearenv() {
  const Guard guard(kEnvironmentLock);
  environ = nullptr;
  return 0;
}
