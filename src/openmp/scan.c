#include "openmp/scan.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *after_space(const char *text)
{
    return text + strspn(text, " \t\n\v\f\r");
}

bool scan_char(const char **text, char wanted)
{
    const char *next = after_space(*text);
    if (*next != wanted)
        return false;
    *text = next + 1;
    return true;
}

bool scan_word(const char **text, const char *word)
{
    const char *next = after_space(*text);
    size_t length = strlen(word);
    if (strncasecmp(next, word, length) != 0 || isalnum((unsigned char)next[length]) ||
        next[length] == '_')
        return false;
    *text = next + length;
    return true;
}

bool scan_choice(const char **text, const char *const *words, uint32_t *index)
{
    for (uint32_t i = 0; words[i]; i++)
        if (*words[i] && scan_word(text, words[i])) {
            *index = i;
            return true;
        }
    return false;
}

bool scan_number(const char **text, int64_t lowest, int64_t highest, int64_t *number)
{
    char *end;
    errno = 0;
    long long found = strtoll(*text, &end, 10);
    if (errno != 0 || end == *text || found < lowest || found > highest)
        return false;
    *text = end;
    *number = found;
    return true;
}

bool scan_is_over(const char *text)
{
    return *after_space(text) == '\0';
}
