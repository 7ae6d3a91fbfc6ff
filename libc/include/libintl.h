/* Translation of messages. Both locales leave every message as it is. */
#ifndef _LIBINTL_H
#define _LIBINTL_H

#include <features.h>

__BEGIN_DECLS

#define __MINI_MESSAGE(n) __attribute__((__format_arg__(n)))

char* gettext(const char*) __MINI_MESSAGE(1);
char* dgettext(const char*, const char*) __MINI_MESSAGE(2);
char* dcgettext(const char*, const char*, int) __MINI_MESSAGE(2);
char* ngettext(const char*, const char*, unsigned long) __MINI_MESSAGE(1) __MINI_MESSAGE(2);
char* dngettext(const char*, const char*, const char*, unsigned long) __MINI_MESSAGE(2)
    __MINI_MESSAGE(3);
char* dcngettext(const char*, const char*, const char*, unsigned long, int) __MINI_MESSAGE(2)
    __MINI_MESSAGE(3);
char* textdomain(const char*);
char* bindtextdomain(const char*, const char*);
char* bind_textdomain_codeset(const char*, const char*);

__END_DECLS

#endif
