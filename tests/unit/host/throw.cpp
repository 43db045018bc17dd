/* throw.cpp: a C++ exception, and a handler that would catch it, for tests that are written in C.
 */
#include "callbacks.h"

void throw_exception(void)
{
    throw 1;
}

void call_and_catch(void (*fn)(void))
{
    try {
        fn();
    } catch (int) {
        return;
    }
}
