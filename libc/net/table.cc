#include "libc/net/table.h"

#include <stdlib.h>
#include <string.h>

namespace libc {

bool Table::next() {
  if (!file_) file_ = fopen(path_, "re");
  while (file_ && getline(&line_, &capacity_, file_) > 0) {
    *strchrnul(line_, '#') = '\0';
    auto* words = static_cast<char**>(reallocarray(words_, strlen(line_) / 2 + 2, sizeof(char*)));
    if (!words) return false;
    words_ = words;
    char* rest = line_;
    while ((*words = strtok_r(nullptr, " \t\r\n", &rest))) words++;
    if (words - words_ >= 2) return true;
  }
  return false;
}

void Table::rewind() {
  if (file_) fclose(file_);
  file_ = nullptr;
}

void Table::close() {
  rewind();
  free(line_);
  free(words_);
  *this = Table(path_);
}

bool Table::has_name(int index, const char* name, int (*compare)(const char*, const char*)) const {
  for (char** alias = words_ + 2; *alias; alias++) {
    if (compare(*alias, name) == 0) return true;
  }
  return compare(words_[index], name) == 0;
}

}  // namespace libc
