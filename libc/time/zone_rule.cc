#include "libc/time/zone_rule.h"

#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/time/calendar.h"

namespace libc {
namespace {

constexpr long kMostHours = 167;

bool skip(const char*& text, char c) {
  if (*text != c) return false;
  text++;
  return true;
}

bool read_name(const char*& text, const char*& name) {
  const bool quoted = *text == '<';
  const char* start = text + quoted;
  const char* end = start;
  while (quoted ? is_alnum(*end) || *end == '+' || *end == '-' : is_alpha(*end)) end++;
  if (end - start < 3 || (quoted && *end != '>')) return false;
  name = lasting_name(start, end - start);
  text = end + quoted;
  return true;
}

// [+-]hours[:minutes[:seconds]]
bool read_duration(const char*& text, long& seconds) {
  const bool negative = skip(text, '-');
  if (!negative) skip(text, '+');
  if (!is_digit(*text)) return false;
  seconds = min<size_t>(read_count(text), kMostHours) * kHour;
  for (long unit = 60; unit != 0 && skip(text, ':'); unit /= 60)
    seconds += min<size_t>(read_count(text), 59) * unit;
  if (negative) seconds = -seconds;
  return true;
}

// POSIX's offsets are positive west of Greenwich, and ours east of it.
bool read_offset(const char*& text, long& offset) {
  long west = 0;
  if (!read_duration(text, west)) return false;
  offset = -west;
  return true;
}

}  // namespace

const char* lasting_name(const char* name, size_t size) {
  struct Kept {
    Kept* earlier;
    char* text() { return reinterpret_cast<char*>(this + 1); }
  };
  static Kept* latest;
  for (Kept* kept = latest; kept; kept = kept->earlier) {
    if (strncmp(kept->text(), name, size) == 0 && kept->text()[size] == '\0') return kept->text();
  }
  auto* kept = static_cast<Kept*>(malloc(sizeof(Kept) + size + 1));
  if (!kept) return "";
  *static_cast<char*>(mempcpy(kept->text(), name, size)) = '\0';
  kept->earlier = latest;
  latest = kept;
  return kept->text();
}

bool ZoneRule::Change::parse(const char*& text) {
  Change change;
  if (!skip(text, ',')) return false;
  if (skip(text, 'M')) {
    change.month = read_count(text);
    change.week = skip(text, '.') ? read_count(text) : 0;
    change.day = skip(text, '.') ? read_count(text) : -1;
    if (!in_range(change.month, 1, 12) || !in_range(change.week, 1, 5) ||
        !in_range(change.day, 0, 6))
      return false;
  } else {
    change.form = skip(text, 'J') ? kDayOfCommonYear : kDayOfYear;
    change.day = is_digit(*text) ? read_count(text) : -1;
    if (!in_range(change.day, change.form == kDayOfCommonYear, 365)) return false;
  }
  if (skip(text, '/') && !read_duration(text, change.second)) return false;
  *this = change;
  return true;
}

long ZoneRule::Change::in_year(long year) const {
  long date = first_day_of(year, form == kWeekOfMonth ? month - 1 : 0);
  if (form == kWeekOfMonth) {
    date += floor_remainder(day - weekday_of(date), 7) + 7 * (week - 1);
    if (date >= first_day_of(year, month)) date -= 7;
  } else {
    constexpr int kFirstOfMarch = 60;
    date += form == kDayOfYear ? day : day - 1 + (day >= kFirstOfMarch && is_leap_year(year));
  }
  return date * kDay + second;
}

ZoneRule ZoneRule::parse(const char* text) {
  ZoneRule rule;
  const bool valid = read_name(text, rule.standard.name) && read_offset(text, rule.standard.offset);
  rule.summer = rule.standard;
  if (!valid || !read_name(text, rule.summer.name)) return rule;
  rule.summer.is_summer = true;
  if (!read_offset(text, rule.summer.offset)) rule.summer.offset += kHour;
  if (rule.start_.parse(text)) rule.end_.parse(text);
  return rule;
}

LocalTime ZoneRule::at(long time) const {
  if (!summer.is_summer) return standard;
  const long year = year_of(floor_divide(time + standard.offset, kDay));
  const long start = start_.in_year(year) - standard.offset;
  const long end = end_.in_year(year) - summer.offset;
  const bool in_summer = start <= end ? time >= start && time < end : time >= start || time < end;
  return in_summer ? summer : standard;
}

}  // namespace libc
