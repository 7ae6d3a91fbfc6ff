// The users in /etc/passwd and the groups in /etc/group.

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libc/base/numbers.h"

using namespace libc;

namespace {

// In both files the first field is the name and the third is the id.
struct Wanted {
  const char* name;  // null to go by the id
  id_t id;
  bool is_any = false;

  bool matches(const char* line) const {
    const char* name_end = strchr(line, ':');
    const char* before_id = name_end ? strchr(name_end + 1, ':') : nullptr;
    if (!before_id || *line == '#') return false;
    char* id_end = nullptr;
    const unsigned long found_id = strtoul(before_id + 1, &id_end, 10);
    if (id_end == before_id + 1 || *id_end != ':') return false;
    if (is_any) return true;
    const size_t length = name_end - line;
    return name ? strncmp(name, line, length) == 0 && name[length] == '\0' : found_id == id;
  }
};

// A field that the line lacks is empty.
char* next_field(char*& rest, char separator = ':') {
  char* field = rest;
  rest = strchrnul(rest, separator);
  if (*rest) *rest++ = '\0';
  return field;
}

// These cut up the line in place. They may use the memory after it, up to `end`, and return false
// if that is too little.

bool parse(char* line, const char* /*end*/, passwd& user) {
  user.pw_name = next_field(line);
  user.pw_passwd = next_field(line);
  user.pw_uid = atol(next_field(line));
  user.pw_gid = atol(next_field(line));
  user.pw_gecos = next_field(line);
  user.pw_dir = next_field(line);
  user.pw_shell = line;
  return true;
}

bool parse(char* line, const char* end, group& entry) {
  const auto after_line = reinterpret_cast<uintptr_t>(line + strlen(line) + 1);
  entry.gr_name = next_field(line);
  entry.gr_passwd = next_field(line);
  entry.gr_gid = atol(next_field(line));
  entry.gr_mem = reinterpret_cast<char**>(round_up(after_line, alignof(char*)));
  for (char** member = entry.gr_mem; reinterpret_cast<char*>(member + 1) <= end; member++) {
    *member = *line ? next_field(line, ',') : nullptr;
    if (!*member) return true;
  }
  return false;
}

const char* file_of(const passwd*) { return "/etc/passwd"; }
const char* file_of(const group*) { return "/etc/group"; }

// Reads on to the wanted line, and leaves it in `line` without its newline. Returns 0, ENOENT at
// the end of the file, or another error.
int find_line(FILE* file, Wanted wanted, char*& line, size_t& capacity) {
  while (getline(&line, &capacity, file) > 0) {
    *strchrnul(line, '\n') = '\0';
    if (wanted.matches(line)) return 0;
  }
  return feof(file) ? ENOENT : errno;
}

// Holds an entry of any size, until it reads the next.
template <class Entry>
struct Reader {
  Entry entry;
  char* line;
  size_t capacity;

  // Null at the end of the file, which leaves errno alone, and on an error.
  Entry* read(FILE* file, Wanted wanted = {nullptr, 0, true}) {
    if (!file || find_line(file, wanted, line, capacity) != 0) return nullptr;
    // A group's line has at most one member for each byte.
    const size_t needed = (strlen(line) + 3) * (1 + sizeof(char*));
    if (needed > capacity) {
      auto* grown = static_cast<char*>(realloc(line, needed));
      if (!grown) return nullptr;
      line = grown;
      capacity = needed;
    }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): `line` keeps the block
    return parse(line, line + capacity, entry) ? &entry : nullptr;
  }
};

template <class Entry>
int find(Wanted wanted, Entry* entry, char* buffer, size_t size, Entry** result) {
  *result = nullptr;
  FILE* file = fopen(file_of(entry), "re");
  if (!file) return errno == ENOENT ? 0 : errno;
  char* line = nullptr;
  size_t capacity = 0;
  int error = find_line(file, wanted, line, capacity);
  if (error == 0) {
    if (strlcpy(buffer, line, size) < size && parse(buffer, buffer + size, *entry)) *result = entry;
    if (!*result) error = ERANGE;
  }
  free(line);
  fclose(file);
  return error == ENOENT ? 0 : error;
}

// The result lasts until the next search of the same file by the same key.
template <class Entry>
Entry* find(Wanted wanted) {
  static Reader<Entry> readers[2];
  Reader<Entry>& reader = readers[wanted.name != nullptr];
  FILE* file = fopen(file_of(&reader.entry), "re");
  Entry* result = reader.read(file, wanted);
  if (file) fclose(file);
  return result;
}

// The state of a listing by getpwent or getgrent.
template <class Entry>
struct Listing {
  Reader<Entry> reader;
  FILE* file;

  Entry* next() {
    if (!file) file = fopen(file_of(&reader.entry), "re");
    return reader.read(file);
  }

  void end() {
    if (file) fclose(file);
    file = nullptr;
  }
};

Listing<passwd> users;
Listing<group> groups;

// Calls visit(id) for `first`, and then for each other group that has the user as a member.
template <class Visit>
void for_each_group_of(const char* user, gid_t first, Visit visit) {
  visit(first);
  Listing<group> all = {};
  while (const group* each = all.next()) {
    char** member = each->gr_mem;
    while (*member && strcmp(*member, user) != 0) member++;
    if (*member && each->gr_gid != first) visit(each->gr_gid);
  }
  all.end();
  free(all.reader.line);
}

}  // namespace

passwd* getpwnam(const char* name) { return find<passwd>({name, 0}); }
passwd* getpwuid(uid_t id) { return find<passwd>({nullptr, id}); }
group* getgrnam(const char* name) { return find<group>({name, 0}); }
group* getgrgid(gid_t id) { return find<group>({nullptr, id}); }

int getpwnam_r(const char* name, passwd* entry, char* buffer, size_t size, passwd** result) {
  return find({name, 0}, entry, buffer, size, result);
}

int getpwuid_r(uid_t id, passwd* entry, char* buffer, size_t size, passwd** result) {
  return find({nullptr, id}, entry, buffer, size, result);
}

int getgrnam_r(const char* name, group* entry, char* buffer, size_t size, group** result) {
  return find({name, 0}, entry, buffer, size, result);
}

int getgrgid_r(gid_t id, group* entry, char* buffer, size_t size, group** result) {
  return find({nullptr, id}, entry, buffer, size, result);
}

passwd* getpwent() { return users.next(); }
void setpwent() { users.end(); }
void endpwent() { users.end(); }
group* getgrent() { return groups.next(); }
void setgrent() { groups.end(); }
void endgrent() { groups.end(); }

passwd* fgetpwent(FILE* file) {
  static Reader<passwd> reader;
  return reader.read(file);
}

group* fgetgrent(FILE* file) {
  static Reader<group> reader;
  return reader.read(file);
}

int getgrouplist(const char* user, gid_t first, gid_t* ids, int* count) {
  const int room = *count;
  *count = 0;
  for_each_group_of(user, first, [&](gid_t id) {
    if (*count < room) ids[*count] = id;
    ++*count;
  });
  return *count <= room ? *count : -1;
}

int initgroups(const char* user, gid_t first) {
  int count = NGROUPS_MAX;
  auto* ids = static_cast<gid_t*>(malloc(count * sizeof(gid_t)));
  if (!ids) return -1;
  getgrouplist(user, first, ids, &count);
  const int result = setgroups(min(count, NGROUPS_MAX), ids);
  free(ids);
  return result;
}

// The kernel remembers who logged in. With no login it gives an id that no user has.
int getlogin_r(char* name, size_t size) {
  FILE* file = fopen("/proc/self/loginuid", "re");
  if (!file) return errno;
  char text[1024];
  const id_t id = fgets(text, sizeof text, file) ? atol(text) : -1;
  fclose(file);
  passwd entry;
  passwd* user = nullptr;
  if (const int error = find({nullptr, id}, &entry, text, sizeof text, &user)) return error;
  if (!user) return ENXIO;
  const size_t needed = strlen(user->pw_name) + 1;
  if (needed > size) return ERANGE;
  memcpy(name, user->pw_name, needed);
  return 0;
}

char* getlogin() {
  static char name[LOGIN_NAME_MAX];
  const int error = getlogin_r(name, sizeof name);
  if (error != 0) errno = error;
  return error == 0 ? name : nullptr;
}
