// skua_cpp.cpp: the source of one of Skua's forms, which FORM names, compiled as C++.
extern "C" {
#include "harness/support.h"
}

// Both compilers have C's arrays of variable length, so that the two languages run the same code.
#pragma GCC diagnostic ignored "-Wvla"

#include FORM
