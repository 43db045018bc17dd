/* probe.c: gives a program a USDT probe of its own. */
#include <sys/sdt.h>

__attribute__((constructor)) static void announce_start(void)
{
    DTRACE_PROBE(consumer, start);
}
