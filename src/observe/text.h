/* text.h: writing names and numbers, whatever the name's bytes and the program's locale. */
#pragma once

#include <skua/base.h>
#include <stdio.h>

/* fprintf(). An error stays in the stream, for text_finish(). */
#define TEXT_PUT(...) ((void)fprintf(__VA_ARGS__))

/* `text` as a string in quotes that JSON and Prometheus both read, and a terminal only shows. Each
 * byte that is not UTF-8, and each control character but the newline, becomes U+FFFD. */
void text_put_quoted(FILE *out, const char *text);

/* The same for Graphviz, which reads HTML entities even in a plain label. */
void text_put_label(FILE *out, const char *text);

/* An order as strcmp() gives, which is 0 if text_put_quoted() writes the same for both. */
int text_compare_quoted(const char *a, const char *b);

/* value / 10^decimals. The value is not negative. */
void text_put_fixed(FILE *out, int64_t value, int decimals);

/* Flush: SKUA_OK, or SKUA_FAILED if any write has failed. */
skua_status text_finish(FILE *out);
