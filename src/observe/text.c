#include "observe/text.h"

#include <inttypes.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* Graphviz refuses a string of 16 KiB, but joins shorter ones. A character takes up to 5 bytes. */
#define LONGEST_DOT_STRING 3000

/* The length of the character at `text`, or 0 if it is malformed or a control character. */
static int printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    int ones = __builtin_clz(~((unsigned)text[0] << 24));
    if (ones == 1 || ones > 4)
        return 0;
    int length = ones > 0 ? ones : 1;
    uint32_t code = text[0] & (0x7fU >> ones);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code == 0x7f || is_surrogate || code > 0x10ffff ? 0 : length;
}

struct piece {
    char bytes[5];
};

/* What to write for the next character, which is passed. */
static struct piece next_piece(const char **text)
{
    const char *start = *text;
    int length = printable_length((const unsigned char *)start);
    *text += length > 0 ? length : 1;
    if (*start == '\n')
        return (struct piece){"\\n"};
    if (*start == '"' || *start == '\\')
        return (struct piece){{'\\', *start}};
    if (length == 0)
        return (struct piece){REPLACEMENT};
    struct piece piece = {""};
    memcpy(piece.bytes, start, (size_t)length);
    return piece;
}

/* At most `most` characters. Returns the rest. */
static const char *put_quoted(FILE *out, const char *text, size_t most, const char *ampersand)
{
    (void)putc('"', out);
    for (; *text && most > 0; most--) {
        struct piece piece = next_piece(&text);
        (void)fputs(piece.bytes[0] == '&' ? ampersand : piece.bytes, out);
    }
    (void)putc('"', out);
    return text;
}

void text_put_quoted(FILE *out, const char *text)
{
    put_quoted(out, text, SIZE_MAX, "&");
}

void text_put_label(FILE *out, const char *text)
{
    while (*(text = put_quoted(out, text, LONGEST_DOT_STRING, "&amp;")))
        (void)fputs(" + ", out);
}

int text_compare_quoted(const char *a, const char *b)
{
    while (*a && *b) {
        struct piece first = next_piece(&a);
        struct piece second = next_piece(&b);
        int order = strcmp(first.bytes, second.bytes);
        if (order != 0)
            return order;
    }
    return (*a != '\0') - (*b != '\0');
}

void text_put_fixed(FILE *out, int64_t value, int decimals)
{
    int64_t one = 1;
    for (int i = 0; i < decimals; i++)
        one *= 10;
    TEXT_PUT(out, "%" PRId64 ".%0*" PRId64, value / one, decimals, value % one);
}

skua_status text_finish(FILE *out)
{
    return fflush(out) == 0 && !ferror(out) ? SKUA_OK : SKUA_FAILED;
}
