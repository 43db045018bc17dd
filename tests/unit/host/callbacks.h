/* callbacks.h: every kind of callback that fork/join, loops, groups and streams call out of line.
 */
#ifndef HOST_CALLBACKS_H
#define HOST_CALLBACKS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct callback_kind {
    const char *name;
    void (*reach)(void); /* makes the calls that lead to it, and cleans up after them */
    bool is_on_a_worker;
};

/* Ends with a NULL name. */
extern const struct callback_kind callback_kinds[];

/* What the callback does, at least once. */
extern void (*callback_action)(void);

void throw_exception(void);
void call_and_catch(void (*fn)(void));

#ifdef __cplusplus
}
#endif

#endif
