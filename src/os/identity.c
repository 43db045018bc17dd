#include "os/identity.h"

#include <sys/prctl.h>
#include <unistd.h>

struct identity identity_of_caller(void)
{
    struct identity identity = {.process = getpid(), .thread = gettid()};
    prctl(PR_GET_NAME, identity.name);
    return identity;
}
