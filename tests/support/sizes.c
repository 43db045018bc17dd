#include "support/sizes.h"

#include <stdlib.h>
#include <string.h>

const size_t worker_counts[] = {1, 2, 3, 8, 64, 0};

size_t test_size(size_t quick, size_t thorough)
{
    const char *setting = secure_getenv("SKUA_TEST_LONG");
    return setting && strcmp(setting, "1") == 0 ? thorough : quick;
}
