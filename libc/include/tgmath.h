/* Type-generic macros for the functions of <math.h> and <complex.h>. */
#ifndef _TGMATH_H
#define _TGMATH_H

#include <complex.h>
#include <math.h>

#ifndef __cplusplus
/* An integer argument counts as a double. */
#define __TG_REAL(x) _Generic((x), float : 0.0F, long double : 0.0L, default : 0.0)
#define __TG_PICK(name, sample) \
  (__extension__ _Generic((sample), float : name##f, long double : name##l, default : (name)))
/* A zero of the type that an argument counts as, which may be complex. */
/* clang-format off */
#define __TG_ANY(x)                                                                \
  _Generic((x), __cfloat: (__cfloat)0, __cdouble: (__cdouble)0, __cldouble: (__cldouble)0, \
           default: __TG_REAL(x))
#define __TG_EITHER(name, twin, sample)                                            \
  (__extension__ _Generic((sample), __cfloat: twin##f, __cdouble: (twin), __cldouble: twin##l, \
                          float: name##f, long double: name##l, default: (name)))
/* clang-format on */

#define acos(x) __TG_EITHER(acos, cacos, x)(x)
#define acosh(x) __TG_EITHER(acosh, cacosh, x)(x)
#define asin(x) __TG_EITHER(asin, casin, x)(x)
#define asinh(x) __TG_EITHER(asinh, casinh, x)(x)
#define atan(x) __TG_EITHER(atan, catan, x)(x)
#define atan2(x, y) __TG_PICK(atan2, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define atanh(x) __TG_EITHER(atanh, catanh, x)(x)
#define cbrt(x) __TG_PICK(cbrt, x)(x)
#define ceil(x) __TG_PICK(ceil, x)(x)
#define copysign(x, y) __TG_PICK(copysign, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define cos(x) __TG_EITHER(cos, ccos, x)(x)
#define cosh(x) __TG_EITHER(cosh, ccosh, x)(x)
#define erf(x) __TG_PICK(erf, x)(x)
#define erfc(x) __TG_PICK(erfc, x)(x)
#define exp(x) __TG_EITHER(exp, cexp, x)(x)
#define exp2(x) __TG_PICK(exp2, x)(x)
#define expm1(x) __TG_PICK(expm1, x)(x)
#define fabs(x) __TG_EITHER(fabs, cabs, x)(x)
#define fdim(x, y) __TG_PICK(fdim, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define floor(x) __TG_PICK(floor, x)(x)
#define fma(x, y, z) __TG_PICK(fma, __TG_REAL(x) + __TG_REAL(y) + __TG_REAL(z))(x, y, z)
#define fmax(x, y) __TG_PICK(fmax, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define fmin(x, y) __TG_PICK(fmin, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define fmod(x, y) __TG_PICK(fmod, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define frexp(x, y) __TG_PICK(frexp, x)(x, y)
#define hypot(x, y) __TG_PICK(hypot, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define ilogb(x) __TG_PICK(ilogb, x)(x)
#define ldexp(x, y) __TG_PICK(ldexp, x)(x, y)
#define lgamma(x) __TG_PICK(lgamma, x)(x)
#define llrint(x) __TG_PICK(llrint, x)(x)
#define llround(x) __TG_PICK(llround, x)(x)
#define log(x) __TG_EITHER(log, clog, x)(x)
#define log10(x) __TG_PICK(log10, x)(x)
#define log1p(x) __TG_PICK(log1p, x)(x)
#define log2(x) __TG_PICK(log2, x)(x)
#define logb(x) __TG_PICK(logb, x)(x)
#define lrint(x) __TG_PICK(lrint, x)(x)
#define lround(x) __TG_PICK(lround, x)(x)
#define nearbyint(x) __TG_PICK(nearbyint, x)(x)
#define nextafter(x, y) __TG_PICK(nextafter, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define nexttoward(x, y) __TG_PICK(nexttoward, x)(x, y)
#define pow(x, y) __TG_EITHER(pow, cpow, __TG_ANY(x) + __TG_ANY(y))(x, y)
#define remainder(x, y) __TG_PICK(remainder, __TG_REAL(x) + __TG_REAL(y))(x, y)
#define remquo(x, y, z) __TG_PICK(remquo, __TG_REAL(x) + __TG_REAL(y))(x, y, z)
#define rint(x) __TG_PICK(rint, x)(x)
#define round(x) __TG_PICK(round, x)(x)
#define scalbln(x, y) __TG_PICK(scalbln, x)(x, y)
#define scalbn(x, y) __TG_PICK(scalbn, x)(x, y)
#define sin(x) __TG_EITHER(sin, csin, x)(x)
#define sinh(x) __TG_EITHER(sinh, csinh, x)(x)
#define sqrt(x) __TG_EITHER(sqrt, csqrt, x)(x)
#define tan(x) __TG_EITHER(tan, ctan, x)(x)
#define tanh(x) __TG_EITHER(tanh, ctanh, x)(x)
#define tgamma(x) __TG_PICK(tgamma, x)(x)
#define trunc(x) __TG_PICK(trunc, x)(x)

#define carg(x) __TG_EITHER(carg, carg, x)(x)
#define cimag(x) __TG_EITHER(cimag, cimag, x)(x)
#define conj(x) __TG_EITHER(conj, conj, x)(x)
#define cproj(x) __TG_EITHER(cproj, cproj, x)(x)
#define creal(x) __TG_EITHER(creal, creal, x)(x)
#endif

#endif
