/* The classes of wide characters, which X/Open also has in <wchar.h>. */
#ifndef _BITS_WIDE_CLASSES_H
#define _BITS_WIDE_CLASSES_H

#include <bits/wint_t.h>
#include <features.h>

__BEGIN_DECLS

int iswalnum(wint_t);
int iswalpha(wint_t);
int iswblank(wint_t);
int iswcntrl(wint_t);
int iswdigit(wint_t);
int iswgraph(wint_t);
int iswlower(wint_t);
int iswprint(wint_t);
int iswpunct(wint_t);
int iswspace(wint_t);
int iswupper(wint_t);
int iswxdigit(wint_t);
int iswctype(wint_t, wctype_t);
wctype_t wctype(const char*);
wint_t towlower(wint_t);
wint_t towupper(wint_t);

__END_DECLS

#endif
