/* Ridge for C.
 *
 * Each call returns whether it succeeded. If not, nothing has changed, ridge_error says why, and
 * ridge_error_kind gives the kind.
 * - A result goes to `out`, which may be null. A list or a text that is returned lasts until the next call.
 * - A struct that is passed as null has its default, which RIDGE_NAME_DEFAULT spells out.
 * - Strings are UTF-8. An array that a call fills must not overlap another argument.
 * - A handle is a plain number, and zero is none. Every use of one is checked.
 * - Only one thread may use a runtime at a time. Runtimes are independent of one another.
 */
#ifndef RIDGE_H
#define RIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Ridge Ridge;
typedef uint32_t RidgeBool;
/** It also ends in a zero, which is not counted. */
typedef struct { const char *data; size_t count; } RidgeText;
/* ERROR KIND */

/** Makes a runtime with an empty world. */
Ridge *ridge_create(void);
/** Frees a runtime and everything in it. */
void ridge_destroy(Ridge *ridge);
/** Why the last call that failed did. It lasts until another fails. */
const char *ridge_error(const Ridge *ridge);
/** The kind of that error. It means nothing until a call has failed. */
RidgeErrorKind ridge_error_kind(const Ridge *ridge);
/* INTERFACE */

#ifdef __cplusplus
}
#endif
#endif
