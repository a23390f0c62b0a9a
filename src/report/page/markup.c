#include "report/page/markup.h"

#include <stdlib.h>

#include "base/macros.h"
#include "result/json_text.h"

/* Backticks inside need a longer fence. */
void markup_put_code(FILE *stream, char mark, const char *text)
{
    char *valid = text_as_utf8(text);
    int fence = 1, run = 0;

    for (const char *c = text; mark == '`' && *c; c++) {
        run = *c == '`' ? run + 1 : 0;
        fence = MAX(fence, run + 1);
    }
    for (int i = 0; i < fence; i++)
        fputc(mark, stream);
    fputs(fence > 1 ? " " : "", stream);
    for (text = valid; *text; text++) {
        if (*text == '|')
            fputc('\\', stream);
        fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
    fputs(fence > 1 ? " " : "", stream);
    for (int i = 0; i < fence; i++)
        fputc(mark, stream);
    free(valid);
}
