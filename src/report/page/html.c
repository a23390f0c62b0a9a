#include "report/page/html.h"

#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "result/json_text.h"

EMBED_TEXT(page_style, "report/page/page.css");

void html_begin_page(FILE *stream, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          stream);
    html_put_text(stream, title);
    fprintf(stream, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", page_style);
}

void html_end_page(FILE *stream)
{
    fputs("</body>\n</html>\n", stream);
}

void html_put_text(FILE *stream, const char *text)
{
    char *valid = text_as_utf8(text);

    for (const char *c = valid; *c; c++)
        if (strchr("<>&\"'", *c))
            fprintf(stream, "&#%d;", *c);
        else
            fputc(*c, stream);
    free(valid);
}

void html_put_link(FILE *stream, uint64_t link, const char *text)
{
    if (link)
        fprintf(stream, "<a href=\"#" HTML_ID "\">", link);
    html_put_text(stream, text);
    fputs(link ? "</a>" : "", stream);
}

/* '<' occurs only inside strings, where it could end the element. */
static int put_json_part(const char *part, size_t bytes, void *stream)
{
    for (size_t i = 0; i < bytes; i++)
        if (part[i] == '<')
            fputs("\\u003c", stream);
        else
            fputc(part[i], stream);
    return 0;
}

void html_put_json(FILE *stream, json_t *value)
{
    fputs("<script type=\"application/json\">", stream);
    json_dump_callback(value, put_json_part, stream, JSON_COMPACT);
    fputs("</script>\n", stream);
    json_decref(value);
}
