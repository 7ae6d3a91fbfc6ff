// C23's conversions, which also read "0b". Headers of glibc 2.38 and later call them by these
// names.
#pragma once

extern "C" {
long __isoc23_strtol(const char* text, char** end, int base);
unsigned long __isoc23_strtoul(const char* text, char** end, int base);
}
