// Command-line options, in GNU's way: they may come after the operands, which are moved to the end.

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char* optarg;
int optind = 1;
int opterr = 1;
int optopt = '?';

namespace {

constexpr int kDone = -1;
constexpr int kOperand = 1;
constexpr int kNotLong = -2;

// What is left of the current cluster of short options, such as "bc" of "-abc".
char* cluster;
// The operands that have been stepped over lie between these.
int operands_begin = 1;
int operands_end = 1;

bool is_operand(const char* word) { return word[0] != '-' || word[1] == '\0'; }

void reverse(char** begin, char** end) {
  for (; end - begin > 1; begin++, end--) {
    char* word = *begin;
    *begin = end[-1];
    end[-1] = word;
  }
}

class Parser {
 public:
  Parser(int argc, char* const* argv, const char* letters, const option* long_options,
         int* long_index, bool long_only)
      : argc_(argc),
        argv_(const_cast<char**>(argv)),
        returns_operands_(*letters == '-'),
        stops_at_operand_(*letters == '+' || (*letters != '-' && getenv("POSIXLY_CORRECT"))),
        letters_(letters + (*letters == '+' || *letters == '-')),
        long_options_(long_options),
        long_index_(long_index),
        long_only_(long_only) {}

  int next() {
    optarg = nullptr;
    if (argc_ < 1) return kDone;
    if (optind == 0) {
      optind = operands_begin = operands_end = 1;
      cluster = nullptr;
    }
    if (cluster && *cluster) return short_option();
    cluster = nullptr;
    if (!find_next_word()) return kDone;
    char* word = argv_[optind];
    if (is_operand(word)) {
      if (stops_at_operand_) return kDone;
      optarg = argv_[optind++];
      return kOperand;
    }
    if (long_options_ && word[1] == '-') return long_option("--", word + 2);
    if (long_options_ && long_only_ && (word[2] || !strchr(letters_, word[1]))) {
      if (const int result = long_option("-", word + 1); result != kNotLong) return result;
    }
    cluster = word + 1;
    return short_option();
  }

 private:
  // Moves the options that have been read in front of the operands that were stepped over.
  void gather_operands() {
    if (operands_end == optind) return;
    reverse(argv_ + operands_begin, argv_ + operands_end);
    reverse(argv_ + operands_end, argv_ + optind);
    reverse(argv_ + operands_begin, argv_ + optind);
    operands_begin += optind - operands_end;
    operands_end = optind;
  }

  // At the end, it leaves optind at the first operand and returns false.
  bool find_next_word() {
    if (optind > argc_) return false;
    // The program may have moved optind back, or begun on another argv.
    if (operands_begin == operands_end || operands_end > optind)
      operands_begin = operands_end = optind;
    gather_operands();
    if (!returns_operands_ && !stops_at_operand_) {
      while (optind < argc_ && is_operand(argv_[optind])) optind++;
      operands_end = optind;
    }
    if (optind < argc_ && strcmp(argv_[optind], "--") != 0) return true;
    if (optind < argc_) optind++;
    gather_operands();
    optind = operands_end = operands_begin;
    return false;
  }

  bool reports_errors() const { return opterr && *letters_ != ':'; }
  int missing_argument() const { return *letters_ == ':' ? ':' : '?'; }

  int short_option() {
    const char letter = *cluster++;
    const char* known = letter == ':' || letter == ';' ? nullptr : strchr(letters_, letter);
    if (letter == 'W' && known && known[1] == ';' && long_options_) return spelled_option();
    const bool takes_argument = known && known[1] == ':';
    if (takes_argument && *cluster) optarg = cluster;
    if (takes_argument || !*cluster) {
      cluster = nullptr;
      optind++;
    }
    if (!known) {
      complain(letter, "invalid option");
      return '?';
    }
    if (!takes_argument || optarg || known[2] == ':') return letter;
    if (optind >= argc_) {
      complain(letter, "option requires an argument");
      return missing_argument();
    }
    optarg = argv_[optind++];
    return letter;
  }

  // With "W;" among the letters, -W name means --name.
  int spelled_option() {
    char* name = cluster;
    cluster = nullptr;
    if (*name == '\0' && ++optind >= argc_) {
      complain('W', "option requires an argument");
      return missing_argument();
    }
    long_only_ = false;
    return long_option("-W ", *name ? name : argv_[optind]);
  }

  void complain(char letter, const char* problem) const {
    if (reports_errors()) fprintf(stderr, "%s: %s -- '%c'\n", argv_[0], problem, letter);
    optopt = letter;  // NOLINT(bugprone-signed-char-misuse): it must equal a character constant
  }

  void complain(const char* dashes, const option& found, const char* problem) const {
    if (reports_errors())
      fprintf(stderr, "%s: option '%s%s' %s\n", argv_[0], dashes, found.name, problem);
    optopt = found.val;
  }

  bool differ(const option& a, const option& b) const {
    return long_only_ || a.has_arg != b.has_arg || a.flag != b.flag || a.val != b.val;
  }

  // The option of that name, or else the first that it abbreviates.
  const option* match(const char* name, size_t length, bool& ambiguous) const {
    const option* first = nullptr;
    for (const option* each = long_options_; each->name; each++) {
      if (strncmp(each->name, name, length) != 0) continue;
      if (each->name[length] == '\0') {
        ambiguous = false;
        return each;
      }
      ambiguous |= first && differ(*first, *each);
      if (!first) first = each;
    }
    return first;
  }

  void report_unmatched(const char* dashes, const char* name, size_t length,
                        const option* first) const {
    if (!first) {
      fprintf(stderr, "%s: unrecognized option '%s%s'\n", argv_[0], dashes, name);
      return;
    }
    fprintf(stderr, "%s: option '%s%s' is ambiguous; possibilities:", argv_[0], dashes, name);
    for (const option* each = first; each->name; each++) {
      if (strncmp(each->name, name, length) == 0 && (each == first || differ(*first, *each)))
        fprintf(stderr, " '%s%s'", dashes, each->name);
    }
    fputc('\n', stderr);
  }

  int long_option(const char* dashes, char* name) {
    const size_t length = strcspn(name, "=");
    bool ambiguous = false;
    const option* found = match(name, length, ambiguous);
    if (!found && dashes[1] == '\0' && strchr(letters_, *name)) return kNotLong;
    optind++;
    if (!found || ambiguous) {
      if (reports_errors()) report_unmatched(dashes, name, length, found);
      optopt = 0;
      return '?';
    }
    if (name[length] == '=') {
      if (found->has_arg == no_argument) {
        complain(dashes, *found, "doesn't allow an argument");
        return '?';
      }
      optarg = name + length + 1;
    } else if (found->has_arg == required_argument) {
      if (optind >= argc_) {
        complain(dashes, *found, "requires an argument");
        return missing_argument();
      }
      optarg = argv_[optind++];
    }
    if (long_index_) *long_index_ = found - long_options_;
    if (!found->flag) return found->val;
    *found->flag = found->val;
    return 0;
  }

  int argc_;
  char** argv_;
  bool returns_operands_;
  bool stops_at_operand_;
  const char* letters_;
  const option* long_options_;
  int* long_index_;
  bool long_only_;
};

}  // namespace

int getopt(int argc, char* const* argv, const char* letters) {
  return Parser(argc, argv, letters, nullptr, nullptr, false).next();
}

int getopt_long(int argc, char* const* argv, const char* letters, const option* options,
                int* found) {
  return Parser(argc, argv, letters, options, found, false).next();
}

int getopt_long_only(int argc, char* const* argv, const char* letters, const option* options,
                     int* found) {
  return Parser(argc, argv, letters, options, found, true).next();
}

int getsubopt(char** rest, char* const* names, char** value) {
  char* option = *rest;
  if (*option == '\0') return -1;
  *rest = strchrnul(option, ',');
  if (**rest) *(*rest)++ = '\0';
  char* equals = strchrnul(option, '=');
  const size_t length = equals - option;
  for (int i = 0; names[i]; i++) {
    if (strncmp(names[i], option, length) != 0 || names[i][length] != '\0') continue;
    *value = *equals ? equals + 1 : nullptr;
    return i;
  }
  *value = option;
  return -1;
}
