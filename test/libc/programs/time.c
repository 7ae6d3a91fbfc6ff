/* Calendars and zones, on random times and formats. */
#include <limits.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

static void show_fields(const struct tm* t) {
  if (!t) {
    puts("none");
    return;
  }
  printf("%d-%d-%d %d:%d:%d w%d y%d dst%d %ld %s\n", t->tm_year, t->tm_mon, t->tm_mday, t->tm_hour,
         t->tm_min, t->tm_sec, t->tm_wday, t->tm_yday, t->tm_isdst, t->tm_gmtoff,
         t->tm_zone ? t->tm_zone : "-");
}

static void format_randomly(const struct tm* fields) {
  static const char* const flags[] = {"",  "",  "",  "",    "_",  "-", "0",
                                      "^", "#", "7", "012", "_5", "-4"};
  static const char conversions[] = "aAbBcCdDeFgGhHIjklmMpPrRStTuUVwWxXyYZ%";
  char format[64];
  char text[128];
  sprintf(format, "%%%s%c %%z %%Ey %%Od", PICK(flags), conversions[below(sizeof conversions - 1)]);
  const size_t length = strftime(text, below(10) ? sizeof text : (size_t)below(24), format, fields);
  printf("%s %zu %.*s\n", format, length, (int)length, text);
}

/* glibc's answer for an hour that is repeated depends on its earlier calls. */
static int is_near_a_change(time_t time) {
  const time_t before = time - 7200;
  const time_t after = time + 7200;
  const long offset = localtime(&before)->tm_gmtoff;
  return localtime(&after)->tm_gmtoff < offset;
}

static void try_zone(const char* zone, time_t earliest) {
  setenv("TZ", zone, 1);
#ifndef __FTRACE__
  /* glibc takes an empty TZ for the file "Universal", which newer systems do not install. */
  if (!*zone) setenv("TZ", "UTC", 1);
#endif
  tzset();
  printf("%s: %s %s %ld %d\n", zone, tzname[0], tzname[1], timezone, daylight);
  for (int i = 0; i < 1500; i++) {
    const time_t time = earliest + (time_t)(random_bits() % 7000000000);
    struct tm fields;
    show_fields(localtime_r(&time, &fields));
    format_randomly(&fields);
    fields.tm_mon += between(-14, 14);
    fields.tm_mday += between(-40, 40);
    fields.tm_min += between(-2000, 2000);
    fields.tm_sec += between(-100, 100);
    fields.tm_isdst = between(-1, 1);
    const time_t made = mktime(&fields);
    if (is_near_a_change(made)) continue;
    printf("%s mktime %ld ", zone, made);
    show_fields(&fields);
  }
}

static void try_the_days_of_change(void) {
  setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
  for (int half_hour = 0; half_hour < 8; half_hour++) {
    for (int summer = -1; summer <= 1; summer++) {
      struct tm spring = {
          .tm_year = 121, .tm_mon = 2, .tm_mday = 14, .tm_min = 30 * half_hour, .tm_isdst = summer};
      struct tm autumn = {.tm_year = 121,
                          .tm_mon = 10,
                          .tm_mday = 7,
                          .tm_min = 30 * half_hour,
                          .tm_isdst = summer > 0};
      SHOW(mktime(&spring));
      SHOW(mktime(&autumn));
    }
  }
}

static void try_universal_time(void) {
  for (int i = 0; i < 10000; i++) {
    const time_t time = random_integer();
    struct tm* fields = gmtime(&time);
    show_fields(fields);
    if (!fields || fields->tm_year > 1000000) continue;
    TEXT(asctime(fields));
    format_randomly(fields);
    SHOW(timegm(fields) == time);
  }
  struct tm far = {.tm_year = INT_MAX, .tm_mon = 12, .tm_mday = 1};
  TRY(mktime(&far));
}

static void try_parsing(void) {
  static const char* const formats[] = {"%F %T",    "%c",    "%d %B %Y", "%a, %e %b %y %R %z",
                                        "%D %r",    "%Y %j", "%Y %U %w", "%Y %W %a",
                                        "%C%y%m%d", "%s",    "%H%%%M"};
  for (int i = 0; i < 2000; i++) {
    const time_t time = below(INT_MAX);
    const char* format = PICK(formats);
    char text[128];
    const size_t length = strftime(text, sizeof text, format, localtime(&time));
    if (below(8) == 0) text[below(length)] = 'x';
    struct tm fields = {0};
    const char* rest = strptime(text, format, &fields);
    printf("%s as %s leaves %s: ", text, format, rest ? rest : "nothing");
    show_fields(rest ? &fields : NULL);
  }
}

static void try_clocks(void) {
  struct timespec before;
  struct timespec after;
  struct timeval now;
  const struct timespec nap = {0, 2000000};
  TRY(clock_gettime(CLOCK_MONOTONIC, &before));
  TRY(nanosleep(&nap, NULL));
  TRY(clock_gettime(CLOCK_MONOTONIC, &after));
  SHOW((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= nap.tv_nsec);
  SHOW(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &before, NULL));
  TRY(clock_gettime(12345, &before));
  const time_t second = time(NULL);
  TRY(gettimeofday(&now, NULL));
  SHOW(timespec_get(&after, TIME_UTC));
  SHOW(second > 1000000000 && now.tv_sec >= second && after.tv_sec >= now.tv_sec);
  SHOW(clock() > 0);
  SHOW(difftime(5, 7));
  TRY(usleep(1));
}

int main(void) {
  static const char* const rules[] = {"UTC0",
                                      "JST-9",
                                      "<+0545>-5:45",
                                      "CET-1CEST,M3.5.0,M10.5.0/3",
                                      "AEST-10AEDT,M10.1.0,M4.1.0/3",
                                      "AAA3BBB1,J60/0,300/1:30",
                                      "<-02>2<-01>,M3.5.0/-1,M10.5.0/0"};
  static const char* const files[] = {"",
                                      "America/New_York",
                                      ":Europe/London",
                                      "Australia/Lord_Howe",
                                      "Asia/Kolkata",
                                      "America/Sao_Paulo",
                                      "/usr/share/zoneinfo/Asia/Tokyo"};
  for (size_t i = 0; i < COUNT(rules); i++) try_zone(rules[i], 100000000);
  for (size_t i = 0; i < COUNT(files); i++) try_zone(files[i], -2000000000);
  try_the_days_of_change();
  try_universal_time();
  try_parsing();
  try_clocks();
}
