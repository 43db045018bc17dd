/* affinity_format.h: a line that says where a thread runs, in a format that the user gives. */
#pragma once

#include "openmp/member.h"

#include <stdio.h>

/* Take the whole of `*text` for the format, as scan.h does, unless it is malformed. */
bool affinity_format_scan(const char **text);

void affinity_format_set(const char *format);
void affinity_format_print(FILE *out);

/* To be freed. */
char *affinity_format_copy(void);

/* The caller's line, to be freed. A format that is NULL or empty stands for the one that is set. A
 * field that is malformed stays as it is. */
char *affinity_describe(const struct member *member, const char *format);

/* Write it to standard error. */
void affinity_display(const struct member *member, const char *format);

/* For OMP_DISPLAY_AFFINITY, on the thread of a member that begins. */
void affinity_display_if_changed(struct member *member);
