// The mathematical functions that can fail. musl's, which extract-musl renames to __musl_NAME,
// only raise exception flags, so these tell from the result what errno must be.

#include <math.h>

#include "libc/base/syscall.h"

using namespace libc;

namespace {

// The comparisons are all quiet ones, which leave the exception flags as they are.
template <class Real, class... Arguments>
LIBC_INLINE Real judged(Real result, bool zero_is_underflow, Arguments... arguments) {
  if (isnormal(result)) [[likely]]
    return result;
  if (isnan(result)) {
    if (!(isnan(arguments) || ...)) fail(EDOM);
  } else if (isinf(result) || (result == 0 && zero_is_underflow)) {
    if ((isfinite(arguments) && ...)) fail(ERANGE);
  }
  return result;
}

}  // namespace

// Each defines one function. `underflow` says when a result of zero stands for a tiny number.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UNARY(name, Real, underflow)   \
  extern "C" Real __musl_##name(Real); \
  Real name(Real x) { return judged(__musl_##name(x), underflow, x); }
#define BINARY(name, Real, First, Second, underflow)                                           \
  extern "C" Real __musl_##name(First, Second);                                                \
  Real name(First x, Second y) {                                                               \
    return judged(__musl_##name(x, y), underflow, static_cast<Real>(x), static_cast<Real>(y)); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Each defines a function in the three precisions.
#define OF_REAL(name, underflow)   \
  UNARY(name##f, float, underflow) \
  UNARY(name, double, underflow) UNARY(name##l, long double, underflow)
#define OF_REALS(name, underflow)                 \
  BINARY(name##f, float, float, float, underflow) \
  BINARY(name, double, double, double, underflow) \
  BINARY(name##l, long double, long double, long double, underflow)
#define OF_REAL_AND(name, Integer)               \
  BINARY(name##f, float, float, Integer, x != 0) \
  BINARY(name, double, double, Integer, x != 0)  \
  BINARY(name##l, long double, long double, Integer, x != 0)

OF_REAL(acos, false)
OF_REAL(asin, false)
OF_REAL(atanh, false)
OF_REAL(cos, false)
OF_REAL(cosh, false)
OF_REAL(expm1, false)
OF_REAL(lgamma, false)
OF_REAL(log, false)
OF_REAL(log10, false)
OF_REAL(log1p, false)
OF_REAL(log2, false)
OF_REAL(sin, false)
OF_REAL(sinh, false)
OF_REAL(sqrt, false)
OF_REAL(tan, false)
OF_REAL(erfc, true)
OF_REAL(exp, true)
OF_REAL(exp10, true)
OF_REAL(exp2, true)
OF_REAL(tgamma, true)
OF_REALS(atan2, x != 0)
OF_REALS(fdim, false)
OF_REALS(fmod, false)
OF_REALS(hypot, false)
OF_REALS(pow, x != 0)
OF_REALS(remainder, false)
OF_REAL_AND(ldexp, int)
OF_REAL_AND(scalbln, long)
OF_REAL_AND(scalbn, int)
UNARY(y0, double, false)
UNARY(y1, double, false)
BINARY(yn, double, int, double, false)

// musl's acosh returns a number for some large negative arguments, where it should return NaN. So a
// negative argument is replaced by zero, which is also outside the domain.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACOSH(name, Real)              \
  extern "C" Real __musl_##name(Real); \
  Real name(Real x) { return judged(__musl_##name(isless(x, 0.0F) ? 0 : x), false, x); }
// NOLINTEND(bugprone-macro-parentheses)
ACOSH(acoshf, float)
ACOSH(acosh, double)
ACOSH(acoshl, long double)

// These cannot fail. But in musl's archive each shares an object with a function that can, so they
// are wrapped too, which lets a program replace them.
OF_REAL(erf, false)
UNARY(j0, double, false)
UNARY(j1, double, false)
BINARY(jn, double, int, double, false)

double drem(double x, double y) { return remainder(x, y); }
float dremf(float x, float y) { return remainderf(x, y); }

extern "C" {
double pow10(double x) { return exp10(x); }
float pow10f(float x) { return exp10f(x); }
long double pow10l(long double x) { return exp10l(x); }
}
