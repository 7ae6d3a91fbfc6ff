// <mntent.h>: mount tables such as /etc/fstab. Each line has four words and two numbers.

#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"

using namespace libc;

namespace {

constexpr char kBlanks[] = " \t";
// Within a word, each of these is a backslash and three octal digits.
constexpr char kEscaped[] = " \t\n\\";

// A word that the line lacks is empty.
char* next_word(char*& rest) {
  char* word = rest + strspn(rest, kBlanks);
  rest = word + strcspn(word, kBlanks);
  if (*rest) *rest++ = '\0';
  char* to = word;
  for (const char* at = word; *at; at++) {
    *to++ = *at;
    if (*at != '\\') continue;
    at += at[1] == '\\';
    for (const char* c = kEscaped; *c && at[0] == '\\' && to[-1] == '\\'; c++) {
      const char code[] = {static_cast<char>('0' + *c / 64), static_cast<char>('0' + *c / 8 % 8),
                           static_cast<char>('0' + *c % 8)};
      if (strncmp(at + 1, code, sizeof code) != 0) continue;
      to[-1] = *c;
      at += sizeof code;
    }
  }
  *to = '\0';
  return word;
}

// Returns false for a comment or an empty line.
bool parse(char* line, mntent& entry) {
  *strchrnul(line, '\n') = '\0';
  line += strspn(line, kBlanks);
  if (*line == '\0' || *line == '#') return false;
  entry.mnt_fsname = next_word(line);
  entry.mnt_dir = next_word(line);
  entry.mnt_type = next_word(line);
  entry.mnt_opts = next_word(line);
  entry.mnt_freq = strtol(line, &line, 10);
  entry.mnt_passno = atoi(line);
  return true;
}

}  // namespace

FILE* setmntent(const char* path, const char* mode) {
  char closing_mode[8];
  snprintf(closing_mode, sizeof closing_mode, "%.6se", mode);
  return fopen(path, closing_mode);
}

int endmntent(FILE* table) {
  if (table) fclose(table);
  return 1;
}

mntent* getmntent(FILE* table) {
  static mntent entry;
  static char* line;
  static size_t capacity;
  while (getline(&line, &capacity, table) > 0) {
    if (parse(line, entry)) return &entry;
  }
  return nullptr;
}

mntent* getmntent_r(FILE* table, mntent* entry, char* line, int size) {
  while (size > 1 && fgets(line, size, table)) {
    // What does not fit of a line is dropped.
    for (int c = strchr(line, '\n') ? '\n' : 0; c != '\n' && c != EOF;) c = getc(table);
    if (parse(line, *entry)) return entry;
  }
  return nullptr;
}

int addmntent(FILE* table, const mntent* entry) {
  if (fseek(table, 0, SEEK_END) != 0) return 1;
  const char* const words[] = {entry->mnt_fsname, entry->mnt_dir, entry->mnt_type, entry->mnt_opts};
  for (const char* at : words) {
    for (; *at; at++) fprintf(table, strchr(kEscaped, *at) ? "\\%03o" : "%c", *at);
    putc(' ', table);
  }
  fprintf(table, "%d %d\n", entry->mnt_freq, entry->mnt_passno);
  return fflush(table) != 0 || ferror(table);
}

char* hasmntopt(const mntent* entry, const char* name) {
  const size_t size = strlen(name);
  for (char* option = entry->mnt_opts;; option++) {
    if (strncmp(option, name, size) == 0 && strchr(",=", option[size])) return option;
    option = strchr(option, ',');
    if (!option) return nullptr;
  }
}
