// strftime, with GNU's flags and widths.

#include "libc/time/strftime.h"

#include <string.h>

#include "libc/base/ascii.h"
#include "libc/time/calendar.h"

using namespace libc;

namespace {

enum class Case { kAsIs, kUpper, kLower };

struct IsoWeek {
  long year;
  long week;
};

// A week belongs to the year of its Thursday.
IsoWeek iso_week(const tm& fields) {
  const auto length = [](long year) { return is_leap_year(year) ? 366 : 365; };
  long year = fields.tm_year + 1900L;
  long thursday = fields.tm_yday - floor_remainder(fields.tm_wday - 1L, 7) + 3;
  if (thursday < 0) {
    thursday += length(--year);
  } else if (thursday >= length(year)) {
    thursday -= length(year++);
  }
  return {year, thursday / 7 + 1};
}

// One % directive.
class Directive {
 public:
  Directive(Sink& sink, const tm& fields) : sink_(sink), fields_(fields) {}

  // Returns what follows it in the format.
  const char* write(const char* start) {
    const char* at = start + 1;
    for (; *at && strchr("_-0^#", *at); at++) {
      if (*at == '^') case_ = Case::kUpper;
      if (*at == '#') swaps_case_ = true;
      if (*at != '^' && *at != '#') padding_ = *at;
    }
    width_ = min<size_t>(read_count(at), __INT_MAX__);
    // The "C" locale has no other eras or digits.
    if (*at == 'E' || *at == 'O') at++;
    const char conversion = *at;
    if (conversion) at++;
    if (!write_number(conversion) && !write_text(conversion)) text(start, at - start);
    return at;
  }

 private:
  void text(const char* data, size_t size = SIZE_MAX) {
    size = strnlen(data, size);
    if (width_ > size) sink_.repeat(padding_ == '0' ? '0' : ' ', width_ - size);
    for (size_t i = 0; i < size; i++)
      sink_.put(case_ == Case::kUpper   ? to_upper(data[i])
                : case_ == Case::kLower ? to_lower(data[i])
                                        : data[i]);
  }

  bool number(long value, size_t digits, char usual_padding = '0') {
    char buffer[24];
    char* end = buffer + sizeof buffer;
    char* start = write_digits<10>(value < 0 ? 0UL - value : value, end);
    if (value == 0) *--start = '0';
    const size_t size = end - start + (value < 0);
    const char padding = padding_ ? padding_ : usual_padding;
    const size_t fill = max(size, padding == '-' ? width_ : max(width_, digits)) - size;
    if (padding != '0') sink_.repeat(' ', fill);
    if (value < 0) sink_.put('-');
    if (padding == '0') sink_.repeat('0', fill);
    sink_.write(start, end - start);
    return true;
  }

  bool write_number(char conversion) {
    const tm& t = fields_;
    const long year = t.tm_year + 1900L;
    const int hour12 = t.tm_hour > 12 ? t.tm_hour - 12 : t.tm_hour == 0 ? 12 : t.tm_hour;
    switch (conversion) {
      case 'C':
        return number(floor_divide(year, 100), 1);
      case 'Y':
        return number(year, 1);
      case 'y':
        return number(floor_remainder(year, 100), 2);
      case 'G':
        return number(iso_week(t).year, 1);
      case 'g':
        return number(floor_remainder(iso_week(t).year, 100), 2);
      case 'V':
        return number(iso_week(t).week, 2);
      case 'U':
        return number((t.tm_yday + 7L - t.tm_wday) / 7, 2);
      case 'W':
        return number((t.tm_yday + 7L - (t.tm_wday + 6L) % 7) / 7, 2);
      case 'm':
        return number(t.tm_mon + 1L, 2);
      case 'j':
        return number(t.tm_yday + 1L, 3);
      case 'd':
        return number(t.tm_mday, 2);
      case 'e':
        return number(t.tm_mday, 2, '_');
      case 'u':
        return number((t.tm_wday + 6L) % 7 + 1, 1);
      case 'w':
        return number(t.tm_wday, 1);
      case 'H':
        return number(t.tm_hour, 2);
      case 'k':
        return number(t.tm_hour, 2, '_');
      case 'I':
        return number(hour12, 2);
      case 'l':
        return number(hour12, 2, '_');
      case 'M':
        return number(t.tm_min, 2);
      case 'S':
        return number(t.tm_sec, 2);
      case 's': {
        tm copy = t;
        return number(mktime(&copy), 1, '_');
      }
      case 'z': {
        if (t.tm_isdst < 0) return true;
        sink_.put(t.tm_gmtoff < 0 ? '-' : '+');
        const long minutes = max(t.tm_gmtoff, -t.tm_gmtoff) / 60;
        width_ -= width_ != 0;
        return number(minutes / 60 * 100 + minutes % 60, 4);
      }
      default:
        return false;
    }
  }

  void name(const char* const* names, int count, int index, bool in_full) {
    if (swaps_case_) case_ = Case::kUpper;
    text(in_range(index, 0, count - 1) ? names[index] : "?", in_full ? SIZE_MAX : 3);
  }

  const char* zone_name() const {
    if (fields_.tm_zone && *fields_.tm_zone) return fields_.tm_zone;
    tzset();
    return fields_.tm_isdst < 0 ? "" : tzname[fields_.tm_isdst != 0];
  }

  bool write_text(char conversion) {
    switch (conversion) {
      case 'a':
      case 'A':
        name(kWeekdayNames, 7, fields_.tm_wday, conversion == 'A');
        return true;
      case 'b':
      case 'B':
      case 'h':
        name(kMonthNames, 12, fields_.tm_mon, conversion == 'B');
        return true;
      case 'p':
      case 'P':
      case 'Z':
        if (swaps_case_ || conversion == 'P') case_ = Case::kLower;
        text(conversion == 'Z' ? zone_name() : fields_.tm_hour < 12 ? "AM" : "PM");
        return true;
      case 'n':
        text("\n");
        return true;
      case 't':
        text("\t");
        return true;
      case '%':
        text("%");
        return true;
      default:
        break;
    }
    const char* composite = composite_format(conversion);
    if (!composite) return false;
    char buffer[80];
    Sink parts(buffer, sizeof buffer);
    format_time(parts, composite, fields_);
    text(buffer, parts.end() - buffer);
    return true;
  }

  Sink& sink_;
  const tm& fields_;
  size_t width_ = 0;
  char padding_ = '\0';
  Case case_ = Case::kAsIs;
  bool swaps_case_ = false;
};

}  // namespace

void libc::format_time(Sink& sink, const char* format, const tm& fields) {
  while (*format) {
    if (*format == '%') {
      format = Directive(sink, fields).write(format);
    } else {
      sink.put(*format++);
    }
  }
}

size_t strftime(char* text, size_t size, const char* format, const tm* fields) {
  if (size == 0) return 0;
  Sink sink(text, size - 1);
  format_time(sink, format, *fields);
  *sink.end() = '\0';
  return sink.count() < size ? sink.count() : 0;
}
