/* Complex mathematics. */
#ifndef _COMPLEX_H
#define _COMPLEX_H

#include <features.h>

__BEGIN_DECLS

#ifndef __cplusplus
#define complex _Complex
#define _Complex_I (__extension__ 1.0iF)
#define I _Complex_I

#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))
#endif

/* C89 and C++ have these types only as an extension. */
__extension__ typedef double _Complex __cdouble;
__extension__ typedef float _Complex __cfloat;
__extension__ typedef long double _Complex __cldouble;

double cabs(__cdouble);
double carg(__cdouble);
double cimag(__cdouble);
double creal(__cdouble);
__cdouble cacos(__cdouble);
__cdouble cacosh(__cdouble);
__cdouble casin(__cdouble);
__cdouble casinh(__cdouble);
__cdouble catan(__cdouble);
__cdouble catanh(__cdouble);
__cdouble ccos(__cdouble);
__cdouble ccosh(__cdouble);
__cdouble cexp(__cdouble);
__cdouble clog(__cdouble);
__cdouble conj(__cdouble);
__cdouble cpow(__cdouble, __cdouble);
__cdouble cproj(__cdouble);
__cdouble csin(__cdouble);
__cdouble csinh(__cdouble);
__cdouble csqrt(__cdouble);
__cdouble ctan(__cdouble);
__cdouble ctanh(__cdouble);

float cabsf(__cfloat);
float cargf(__cfloat);
float cimagf(__cfloat);
float crealf(__cfloat);
__cfloat cacosf(__cfloat);
__cfloat cacoshf(__cfloat);
__cfloat casinf(__cfloat);
__cfloat casinhf(__cfloat);
__cfloat catanf(__cfloat);
__cfloat catanhf(__cfloat);
__cfloat ccosf(__cfloat);
__cfloat ccoshf(__cfloat);
__cfloat cexpf(__cfloat);
__cfloat clogf(__cfloat);
__cfloat conjf(__cfloat);
__cfloat cpowf(__cfloat, __cfloat);
__cfloat cprojf(__cfloat);
__cfloat csinf(__cfloat);
__cfloat csinhf(__cfloat);
__cfloat csqrtf(__cfloat);
__cfloat ctanf(__cfloat);
__cfloat ctanhf(__cfloat);

long double cabsl(__cldouble);
long double cargl(__cldouble);
long double cimagl(__cldouble);
long double creall(__cldouble);
__cldouble cacosl(__cldouble);
__cldouble cacoshl(__cldouble);
__cldouble casinl(__cldouble);
__cldouble casinhl(__cldouble);
__cldouble catanl(__cldouble);
__cldouble catanhl(__cldouble);
__cldouble ccosl(__cldouble);
__cldouble ccoshl(__cldouble);
__cldouble cexpl(__cldouble);
__cldouble clogl(__cldouble);
__cldouble conjl(__cldouble);
__cldouble cpowl(__cldouble, __cldouble);
__cldouble cprojl(__cldouble);
__cldouble csinl(__cldouble);
__cldouble csinhl(__cldouble);
__cldouble csqrtl(__cldouble);
__cldouble ctanl(__cldouble);
__cldouble ctanhl(__cldouble);

__END_DECLS

#endif
