// A time zone in POSIX's notation, such as "CET-1CEST,M3.5.0,M10.5.0/3".
#pragma once

#include <stddef.h>

namespace libc {

// One setting of a zone's clocks, such as its standard time or its summer time.
struct LocalTime {
  long offset = 0;  // seconds east of Greenwich
  bool is_summer = false;
  const char* name = "UTC";
};

// Returns a copy that lasts for ever, as tm_zone must. It needs kTimeZoneLock.
const char* lasting_name(const char* name, size_t size);

class ZoneRule {
 public:
  // Text that makes no sense gives UTC, under the name that it starts with.
  static ZoneRule parse(const char* text);

  LocalTime at(long time) const;

  LocalTime standard;
  LocalTime summer;  // the same as `standard` if the clocks never change

 private:
  // When in each year the clocks change, in the local time before the change.
  struct Change {
    enum Form : char { kDayOfYear, kDayOfCommonYear, kWeekOfMonth } form = kWeekOfMonth;
    int month = 0;
    int week = 0;  // 5 is the last
    int day = 0;
    long second = 2L * 3600;

    bool parse(const char*& text);
    long in_year(long year) const;
  };

  // The rules of the United States, for text that gives none.
  Change start_ = {.month = 3, .week = 2};
  Change end_ = {.month = 11, .week = 1};
};

}  // namespace libc
