#include "base/capture.h"

#include <string.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/random.h"

enum {
    BLOCK_BYTES = 4096,
    TAIL_BYTES = 1 << 20,
    WHOLE_BYTES = 256 << 20,
    LAST_BYTES = 2000,
    LAST_LINES = 10,
};

void capture_read(FILE *stream, void *context)
{
    struct captured *captured = context;
    size_t kept = captured->is_whole ? WHOLE_BYTES : TAIL_BYTES;
    char block[BLOCK_BYTES];

    captured->tail = xcalloc(1, 1);
    for (size_t length; (length = fread(block, 1, sizeof block, stream)) > 0;) {
        if (captured->is_shown)
            fwrite(block, 1, length, stderr);
        if (captured->length >= 2 * kept) {
            memmove(captured->tail, captured->tail + captured->length - kept, kept);
            captured->length = kept;
        }
        captured->fingerprint = random_mix(captured->fingerprint + fingerprint_bulk(block, length));
        captured->tail = xreallocarray(captured->tail, captured->length + length + 1, 1);
        *(char *)mempcpy(captured->tail + captured->length, block, length) = '\0';
        captured->length += length;
    }
}

struct captured capture_close(int fd)
{
    FILE *stream = lseek(fd, 0, SEEK_SET) == 0 ? fdopen(fd, "r") : NULL;
    struct captured captured = {0};

    if (!stream)
        die_errno("cannot read a temporary file");
    capture_read(stream, &captured);
    fclose(stream);
    return captured;
}

char *capture_last_lines(const struct captured *captured)
{
    char text[LAST_BYTES];
    size_t end = captured ? MIN(captured->length, sizeof text) : 0;
    int lines = 1;

    if (end)
        memcpy(text, captured->tail + captured->length - end, end);
    while (end > 0 && text[end - 1] == '\n')
        end--;

    size_t start = end;

    for (; start > 0 && (text[start - 1] != '\n' || ++lines <= LAST_LINES); start--)
        if (!text[start - 1])
            text[start - 1] = '?';
    return end > 0 ? xasprintf("\n%.*s", (int)(end - start), text + start) : xstrdup("");
}
