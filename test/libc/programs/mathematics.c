/* <math.h> and <complex.h> through <tgmath.h>, <fenv.h>, and what the compiler's own library needs.
 */
#include <fenv.h>
#include <float.h>
#include <tgmath.h>

#include "support.h"

#define ROUGHLY(expression) printf("%s = %.11Lg\n", #expression, (long double)(expression))
#define EXACTLY(expression) printf("%s = %La\n", #expression, (long double)(expression))

__attribute__((target_clones("avx2", "default"))) static int twice(int n) { return 2 * n; }

#define ERRNO_OF(call)                                                       \
  do {                                                                       \
    errno = 0;                                                               \
    const long double result = call;                                         \
    printf("%s of %g, %g: %d %d\n", #call, x, y, errno, fpclassify(result)); \
  } while (0)
#define IN_EACH_PRECISION(name, ...) \
  ERRNO_OF(name##f(__VA_ARGS__));    \
  ERRNO_OF((name)(__VA_ARGS__));     \
  ERRNO_OF(name##l(__VA_ARGS__))

static void errors(double x, double y) {
  IN_EACH_PRECISION(atan2, x, y);
  IN_EACH_PRECISION(fdim, x, y);
  IN_EACH_PRECISION(fmod, x, y);
  IN_EACH_PRECISION(hypot, x, y);
  IN_EACH_PRECISION(pow, x, y);
  IN_EACH_PRECISION(remainder, x, y);
  if (y != 1) return;
  IN_EACH_PRECISION(acos, x);
  IN_EACH_PRECISION(acosh, x);
  IN_EACH_PRECISION(asin, x);
  IN_EACH_PRECISION(atanh, x);
  IN_EACH_PRECISION(cos, x);
  IN_EACH_PRECISION(cosh, x);
  IN_EACH_PRECISION(erf, x);
  IN_EACH_PRECISION(erfc, x);
  IN_EACH_PRECISION(exp, x);
  IN_EACH_PRECISION(exp10, x);
  IN_EACH_PRECISION(exp2, x);
  IN_EACH_PRECISION(expm1, x);
  IN_EACH_PRECISION(lgamma, x);
  IN_EACH_PRECISION(log, x);
  IN_EACH_PRECISION(log10, x);
  IN_EACH_PRECISION(log1p, x);
  IN_EACH_PRECISION(log2, x);
  IN_EACH_PRECISION(sin, x);
  IN_EACH_PRECISION(sinh, x);
  IN_EACH_PRECISION(sqrt, x);
  IN_EACH_PRECISION(tan, x);
  IN_EACH_PRECISION(tgamma, x);
  for (int n = -99999; n <= 99999; n += 99999) {
    IN_EACH_PRECISION(ldexp, x, n);
    IN_EACH_PRECISION(scalbn, x, n);
    IN_EACH_PRECISION(scalbln, x, n);
  }
  if (!isfinite(x)) return;
  ERRNO_OF(y0(x));
  ERRNO_OF(y1(x));
  ERRNO_OF(yn(2, x));
}

#define BOTH_PARTS(call) printf("%s = %.9g %.9g\n", #call, creal(call), cimag(call))

static void use_complex_numbers(double complex z) {
  BOTH_PARTS(exp(z) + log(z) + sqrt(z) + pow(z, 2.5) + pow(2, z));
  BOTH_PARTS(sin(z) + cos(z) + tan(z) + sinh(z) + cosh(z) + tanh(z));
  BOTH_PARTS(asin(z) + 2 * acos(z) + atan(z) + asinh(z) + acosh(z) + atanh(z));
  BOTH_PARTS(conj(z) + cproj(z) * fabs(z) + carg(z));
  printf("%.4g %.9Lg\n", carg(exp((float complex)z)), fabs(log((long double complex)z)));
}

int main(void) {
  const double edges[] = {0,    -0.0,  1,       -1,       0.5,      -2.5,      2,
                          1e30, -1e30, 30000.5, -30000.5, INFINITY, -INFINITY, NAN};
  for (size_t i = 0; i < COUNT(edges); i++) {
    for (size_t k = 0; k < COUNT(edges); k++) errors(edges[i], edges[k]);
  }
  SHOW(math_errhandling);
  for (int i = 0; i < 200; i++) {
    const double x = between(1, 100000) / 1000.0;
    const double y = between(-5000, 5000) / 1000.0;
    ROUGHLY(sin(x) + 2 * cos(y) + 4);
    ROUGHLY(pow(x, y) * exp(y));
    ROUGHLY(log(x) + atan2(y, x) + cbrt(x) + tanh(y) + erf(y) + lgamma(x));
    ROUGHLY(exp2((long double)y) + hypot((long double)x, y));
    EXACTLY(sqrt(x) + fmod(x, 0.7) + floor(y) + rint(y) + round(y) + remainder(x, 3));
    EXACTLY(sqrt((float)x));
    EXACTLY(fma(x, y, ldexp(x, 3)));
    SHOW(lround(y) + ilogb(x));
    use_complex_numbers(x / 20 - 2 + y * I);
  }
  SHOW(sizeof sqrt(I) * 10000 + sizeof pow(I, 2) * 100 + sizeof fabs(1.0L * I) + sizeof creal(1));
  SHOW(sizeof sqrt(1.0F) * 10000 + sizeof sqrt(1) * 100 + sizeof pow(1.0F, 2.0L));
  volatile double zero = 0;
  SHOW(isnan(zero / zero) && isinf(1 / zero) && signbit(-zero) &&
       fpclassify(DBL_TRUE_MIN) == FP_SUBNORMAL);

  fenv_t saved;
  SHOW(feholdexcept(&saved));
  EXACTLY(log(zero));
  SHOW(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
  SHOW(fesetround(FE_UPWARD));
  EXACTLY(nearbyint(zero + 0.1));
  SHOW(fesetenv(&saved));
  SHOW(fegetround() == FE_TONEAREST);

  volatile unsigned __int128 wide = (unsigned __int128)random_bits() << 60;
  SHOW(wide / 1000000007 % 1000);
  SHOW(__builtin_cpu_supports("sse2") != 0);
  SHOW(twice(21));
}
