/* glibc_names.c: what the system's liburcu and GCC's unwinder expect of glibc, and musl lacks.
 * A musl system has its own builds of both. The tests call neither function. */
#include <stdlib.h>

void __fprintf_chk(void);
void __fprintf_chk(void)
{
    abort();
}
