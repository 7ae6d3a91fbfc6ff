// The descriptions of signals.

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "libc/base/text_table.h"

namespace {

constexpr libc::KeyedText<unsigned char> kDescriptionList[] = {
#define SIGNAL(name, description) {name, description},
#include "libc/signal/signals.inc"
#undef SIGNAL
};
constexpr libc::TextTable<kDescriptionList> kDescriptions;

using Text = char[32];

const char* describe(int signal, Text& text) {
  if (const char* description = kDescriptions.find(signal)) return description;
  if (signal >= SIGRTMIN && signal <= SIGRTMAX) {
    snprintf(text, sizeof text, "Real-time signal %d", signal - SIGRTMIN);
  } else {
    snprintf(text, sizeof text, "Unknown signal %d", signal);
  }
  return text;
}

}  // namespace

char* strsignal(int signal) {
  static __thread Text text;
  return const_cast<char*>(describe(signal, text));
}

void psignal(int signal, const char* subject) {
  const bool named = subject && *subject;
  Text text;
  fprintf(stderr, "%s%s%s\n", named ? subject : "", named ? ": " : "", describe(signal, text));
}
