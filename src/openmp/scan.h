/* scan.h: reading the value of an environment variable.
 *
 * Each call skips white space. If what it looks for comes next, it moves `*text` past that and
 * returns true. Otherwise it leaves everything as it was. Case does not matter.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool scan_char(const char **text, char wanted);

/* A whole word. */
bool scan_word(const char **text, const char *word);

/* One of `words`, which ends with NULL. */
bool scan_choice(const char **text, const char *const *words, uint32_t *index);

/* A decimal number from `lowest` to `highest`. */
bool scan_number(const char **text, int64_t lowest, int64_t highest, int64_t *number);

/* Whether only white space is left. */
bool scan_is_over(const char *text);
