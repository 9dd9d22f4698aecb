#include <ridge.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, ridge_error(ridge)), exit(1)))
#define REFUSED(call, kind, words) \
    CHECK(!(call) && ridge_error_kind(ridge) == RIDGE_ERROR_KIND_##kind && strstr(ridge_error(ridge), words))

static inline RidgeTransform at(float x, float y, float z) {
    RidgeTransform transform = RIDGE_TRANSFORM_DEFAULT;
    transform.translation = (RidgeVec3){x, y, z};
    return transform;
}
