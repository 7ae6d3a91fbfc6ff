// The variables that tzset sets. They have a file to themselves, so that a program may define
// variables of its own with these names.

#include <time.h>

static char universal[] = "GMT";

char* tzname[2] = {universal, universal};
int daylight;
long timezone;
