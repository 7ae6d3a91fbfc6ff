// The classes of bytes, for code in which <ctype.h> does not test them inline.

#define __NO_CTYPE
#include <ctype.h>

#include "libc/base/ascii.h"

using namespace libc;

int isalnum(int c) { return is_alnum(c); }
int isalpha(int c) { return is_alpha(c); }
int isascii(int c) { return in_range(c, 0, 0x7f); }
int isblank(int c) { return c == ' ' || c == '\t'; }
int iscntrl(int c) { return in_range(c, 0, 0x1f) || c == 0x7f; }
int isdigit(int c) { return is_digit(c); }
int isgraph(int c) { return in_range(c, '!', '~'); }
int islower(int c) { return is_lower(c); }
int isprint(int c) { return in_range(c, ' ', '~'); }
int ispunct(int c) { return in_range(c, '!', '~') && !is_alnum(c); }
int isspace(int c) { return is_space(c); }
int isupper(int c) { return is_upper(c); }
int isxdigit(int c) { return digit_value(c) < 16; }
int toascii(int c) { return c & 0x7f; }
int tolower(int c) { return to_lower(c); }
int toupper(int c) { return to_upper(c); }
