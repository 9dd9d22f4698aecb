/* A maths library that rounds otherwise than the system's, and is still within 0.8 of the last place, as another
 * platform's may be. */
#include <math.h>

static float skewed(double exact) {
    float near = fabsf((float)exact);
    return exact + copysign(0.29 * (nextafterf(near, INFINITY) - near), exact);
}

#define SKEW(name) float name##f(float x) { return skewed(name(x)); }
SKEW(sin) SKEW(cos) SKEW(tan) SKEW(asin) SKEW(acos) SKEW(atan) SKEW(exp) SKEW(log) SKEW(cbrt)
float atan2f(float y, float x) { return skewed(atan2(y, x)); }
float powf(float x, float y) { return skewed(pow(x, y)); }
void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
