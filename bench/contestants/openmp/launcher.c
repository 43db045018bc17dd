/* launcher.c: become the OpenMP program, on one folder's libgomp.so.1. */
#include "harness/support.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

/* The build writes these. */
extern const char program_path[], runtime_folder[];

/* NOLINTBEGIN(concurrency-mt-unsafe): there is one thread */
int main(int argc, char **argv)
{
    (void)argc;
    /* The loader would fall back on the system's, and say nothing. */
    char *library = format_text("%s/libgomp.so.1", runtime_folder);
    if (access(library, R_OK) != 0)
        err(EXIT_FAILURE, "%s", library);
    free(library);
    if (setenv("LD_LIBRARY_PATH", runtime_folder, 1) == 0)
        execv(program_path, argv);
    err(EXIT_FAILURE, "%s", program_path);
}
/* NOLINTEND(concurrency-mt-unsafe) */
