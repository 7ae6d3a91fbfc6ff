// Between time_t and struct tm.

#include <limits.h>
#include <stdio.h>

#include "libc/base/ascii.h"
#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/time/calendar.h"
#include "libc/time/zone.h"

using namespace libc;

namespace {

// No year that fits in a struct tm is this far away, and arithmetic up to here cannot overflow.
constexpr long kFarthestTime = 1L << 57;

tm shared_fields;

tm* fill(time_t time, const LocalTime& local, tm* fields) {
  if (!to_fields(time + local.offset, *fields)) return fail_null(EOVERFLOW);
  fields->tm_isdst = local.is_summer;
  fields->tm_gmtoff = local.offset;
  fields->tm_zone = local.name;
  return fields;
}

bool is_too_far(time_t time) { return time > kFarthestTime || time < -kFarthestTime; }

const Zone& publish_zone() {
  const Zone& zone = Zone::current();
  const LocalTime standard = zone.latest(false);
  const LocalTime summer = zone.latest(true);
  tzname[0] = const_cast<char*>(standard.name);
  tzname[1] = const_cast<char*>(summer.name);
  timezone = -standard.offset;
  daylight = summer.is_summer;
  return zone;
}

// The offset in force at the local time `shown`. `summer` is tm_isdst. If that time occurred twice,
// `summer` chooses, and failing that the first is taken. If the clocks skipped it, it is read as
// standard time, or as `summer` says.
LocalTime setting_for(const Zone& zone, long shown, int summer) {
  const LocalTime before = zone.at(shown - kDay);
  const LocalTime after = zone.at(shown + kDay);
  const LocalTime early = zone.at(shown - before.offset);
  const LocalTime late = zone.at(shown - after.offset);
  const bool early_fits = zone.at(shown - early.offset).offset == early.offset;
  const bool late_fits = zone.at(shown - late.offset).offset == late.offset;
  if (early_fits != late_fits) return early_fits ? early : late;
  if (early_fits) return summer >= 0 && early.is_summer != (summer > 0) ? late : early;
  return before.is_summer == (summer > 0) || after.is_summer != (summer > 0) ? before : after;
}

// The offset of the nearest summer or standard time, for when tm_isdst contradicts the date.
long nearest_offset(const Zone& zone, long time, bool summer) {
  constexpr long kShortestSeason = 7 * kDay - kHour;
  constexpr long kLongestSearch = 382 * kShortestSeason;
  for (long distance = kShortestSeason; distance < kLongestSearch; distance += kShortestSeason) {
    if (const LocalTime earlier = zone.at(time - distance); earlier.is_summer == summer)
      return earlier.offset;
    if (const LocalTime later = zone.at(time + distance); later.is_summer == summer)
      return later.offset;
  }
  return zone.at(time).offset + (summer ? kHour : -kHour);
}

const char* name_or_unknown(const char* const* names, int count, int index) {
  return in_range(index, 0, count - 1) ? names[index] : "???";
}

char* print_fields(const tm* fields, char* text, int size) {
  if (!fields) return fail_null(EINVAL);
  if (fields->tm_year > INT_MAX - 1900) return fail_null(EOVERFLOW);
  const int length =
      snprintf(text, size, "%.3s %.3s%3d %.2d:%.2d:%.2d %d\n",
               name_or_unknown(kWeekdayNames, 7, fields->tm_wday),
               name_or_unknown(kMonthNames, 12, fields->tm_mon), fields->tm_mday, fields->tm_hour,
               fields->tm_min, fields->tm_sec, fields->tm_year + 1900);
  return length < size ? text : fail_null(EOVERFLOW);
}

}  // namespace

void tzset() {
  const Guard guard(kTimeZoneLock);
  publish_zone();
}

tm* gmtime_r(const time_t* time, tm* fields) { return fill(*time, {.name = "GMT"}, fields); }
tm* gmtime(const time_t* time) { return gmtime_r(time, &shared_fields); }
tm* localtime(const time_t* time) { return localtime_r(time, &shared_fields); }

tm* localtime_r(const time_t* time, tm* fields) {
  if (is_too_far(*time)) return fail_null(EOVERFLOW);
  const Guard guard(kTimeZoneLock);
  return fill(*time, publish_zone().at(*time), fields);
}

time_t timegm(tm* fields) {
  const time_t time = to_seconds(*fields);
  return gmtime_r(&time, fields) ? time : -1;
}

time_t mktime(tm* fields) {
  const Guard guard(kTimeZoneLock);
  const Zone& zone = publish_zone();
  // Seconds outside 0 to 59 count as elapsed time, whatever the clocks do meanwhile.
  const long elapsed = long{fields->tm_sec} - min(max(fields->tm_sec, 0), 59);
  const long shown = to_seconds(*fields) - elapsed;
  const int summer = fields->tm_isdst;
  LocalTime local = setting_for(zone, shown, summer);
  if (summer >= 0 && local.is_summer != (summer > 0))
    local.offset = nearest_offset(zone, shown - local.offset, summer > 0);
  const time_t time = shown - local.offset + elapsed;
  return fill(time, zone.at(time), fields) ? time : -1;
}

time_t timelocal(tm* fields) { return mktime(fields); }

char* asctime_r(const tm* fields, char* text) { return print_fields(fields, text, 26); }

char* asctime(const tm* fields) {
  static char text[80];
  return print_fields(fields, text, sizeof text);
}

char* ctime_r(const time_t* time, char* text) {
  tm fields;
  return asctime_r(localtime_r(time, &fields), text);
}

char* ctime(const time_t* time) { return asctime(localtime(time)); }
