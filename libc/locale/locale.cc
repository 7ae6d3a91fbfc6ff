// Choosing locales by name.

#include "libc/locale/locale.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

constexpr char kCategoryNames[kCategories][sizeof "LC_IDENTIFICATION"] = {
    "LC_CTYPE",     "LC_NUMERIC",     "LC_TIME",          "LC_COLLATE", "LC_MONETARY",
    "LC_MESSAGES",  "LC_ALL",         "LC_PAPER",         "LC_NAME",    "LC_ADDRESS",
    "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION"};
constexpr char kSpellings[][sizeof "C.UTF-8"] = {"C.UTF-8", "C.utf8", "C.UTF8", "C.utf-8"};

bool equals(const char* text, size_t size, const char* word) {
  return strncmp(text, word, size) == 0 && word[size] == '\0';
}

// Returns false if there is no such locale.
bool look_up(const char* name, size_t size, const char*& found) {
  found = nullptr;
  for (const char* spelling : kSpellings) {
    if (equals(name, size, spelling)) found = spelling;
  }
  return found || equals(name, size, "C") || equals(name, size, "POSIX");
}

// Whether the name is of a language's locale in UTF-8, such as en_GB.UTF-8.
bool has_utf8_codeset(const char* name) {
  const char* codeset = strchrnul(name, '.');
  const size_t size = strcspn(codeset, "@");
  return (size == 6 && strncasecmp(codeset, ".UTF-8", size) == 0) ||
         (size == 5 && strncasecmp(codeset, ".UTF8", size) == 0);
}

// Any UTF-8 locale in the environment selects "C.UTF-8". Falling back to "C" would make programs
// mangle the user's text.
bool from_environment(int category, const char*& found) {
  const char* const variables[] = {"LC_ALL", kCategoryNames[category], "LANG"};
  found = nullptr;
  for (const char* variable : variables) {
    const char* name = getenv(variable);
    if (!name || !*name) continue;
    if (look_up(name, strlen(name), found)) return true;
    found = kSpellings[0];
    return has_utf8_codeset(name);
  }
  return true;
}

// `name` may be a list of the kind that setlocale returns: "LC_CTYPE=C;LC_NUMERIC=C;...".
bool choose(int category, const char* name, const char*& found) {
  if (*name == '\0') return from_environment(category, found);
  if (!strchr(name, ';')) return look_up(name, strlen(name), found);
  for (const char* end = name; *end; name = end + 1) {
    end = strchrnul(name, ';');
    const size_t key_size = strcspn(name, "=;");
    if (name[key_size] == '=' && equals(name, key_size, kCategoryNames[category]))
      return look_up(name + key_size + 1, end - name - key_size - 1, found);
  }
  return false;
}

// Changes all the categories in `mask`, or none.
bool change(__locale_struct& locale, int mask, const char* name) {
  __locale_struct changed = locale;
  for (int category = 0; category < kCategories; category++) {
    if ((mask >> category & 1) && !choose(category, name, changed.names[category])) return false;
  }
  locale = changed;
  return true;
}

char* name_of(int category) {
  const char* name = global_locale.names[category];
  return const_cast<char*>(name ? name : "C");
}

char* name_of_all() {
  static char list[kCategories * (sizeof kCategoryNames[0] + sizeof kSpellings[0])];
  bool mixed = false;
  for (int category = 0; category < kCategories; category++)
    mixed |= category != LC_ALL && global_locale.names[category] != global_locale.names[LC_CTYPE];
  if (!mixed) return name_of(LC_CTYPE);
  char* end = list;
  for (int category = 0; category < kCategories; category++) {
    if (category == LC_ALL) continue;
    end = stpcpy(stpcpy(end, category == 0 ? "" : ";"), kCategoryNames[category]);
    end = stpcpy(stpcpy(end, "="), name_of(category));
  }
  return list;
}

}  // namespace

char* setlocale(int category, const char* name) {
  if (!in_range(category, 0, kCategories - 1)) return fail_null(EINVAL);
  if (name && !change(global_locale, category == LC_ALL ? LC_ALL_MASK : 1 << category, name))
    return fail_null(ENOENT);
  return category == LC_ALL ? name_of_all() : name_of(category);
}

locale_t duplocale(locale_t locale) {
  auto* copy = static_cast<locale_t>(malloc(sizeof(__locale_struct)));
  if (!copy) return nullptr;
  *copy = *resolve(locale);
  copy->classes = class_table();
  copy->to_lower = lower_case_table();
  copy->to_upper = upper_case_table();
  return copy;
}

locale_t newlocale(int mask, const char* name, locale_t base) {
  // This is how libstdc++ asks for every category.
  if (mask == 1 << LC_ALL) mask = LC_ALL_MASK;
  if ((mask & ~LC_ALL_MASK) || !name) return fail_null(EINVAL);
  __locale_struct fresh = {};
  if (!change(base ? *base : fresh, mask, name)) return fail_null(ENOENT);
  return base ? base : duplocale(&fresh);
}

void freelocale(locale_t locale) { free(locale); }

lconv* localeconv() {
  static char point[] = ".";
  static char none[] = "";
  constexpr char kUnset = CHAR_MAX;
  static lconv conventions = {point,  none,   none,   none,   none,   none,   none,   none,
                              none,   none,   kUnset, kUnset, kUnset, kUnset, kUnset, kUnset,
                              kUnset, kUnset, kUnset, kUnset, kUnset, kUnset, kUnset, kUnset};
  return &conventions;
}
