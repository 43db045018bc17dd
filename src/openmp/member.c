#include "openmp/member.h"

THREAD_LOCAL struct member *this_member;
