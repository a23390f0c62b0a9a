#include "result/json_read.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"

/* A result with no spaces takes about 20 times its size in jansson, and a list of empty objects 70
 * times. */
#define MOST_GROWTH 32
#define SPARE_BYTES (16 * MIB)

/* jansson's allocator takes no context. */
static struct {
    FILE *file;
    bool leaves_rest;
    size_t read_bytes, held_bytes;
    const char *problem;
} reading;

static void *allocate(size_t bytes)
{
    bool fits = reading.held_bytes + bytes <= SPARE_BYTES + MOST_GROWTH * reading.read_bytes;
    void *block = malloc(bytes);

    if (!block || !fits)
        reading.problem = block ? "it holds far more values than a result of its size, and would "
                                  "take too much memory"
                                : "out of memory";
    reading.held_bytes += malloc_usable_size(block);
    return block;
}

static void release(void *block)
{
    reading.held_bytes -= malloc_usable_size(block);
    free(block);
}

/* Trouble ends the text, which is the one failure that jansson always handles. */
static size_t read_more(void *buffer, size_t bytes, void *context)
{
    (void)context;
    if (reading.read_bytes > JSON_MOST_BYTES)
        reading.problem = "a result is at most 512 MiB";
    bytes = reading.problem ? 0 : fread(buffer, 1, reading.leaves_rest ? 1 : bytes, reading.file);
    if (ferror(reading.file))
        reading.problem = strerror(errno);
    reading.read_bytes += bytes;
    return bytes;
}

json_t *json_read(FILE *file, size_t flags, char **problem)
{
    json_error_t error;

    reading = (__typeof__(reading)){.file = file, .leaves_rest = flags & JSON_DISABLE_EOF_CHECK};
    json_set_alloc_funcs(allocate, release);

    json_t *value = json_load_callback(read_more, NULL, flags, &error);

    json_set_alloc_funcs(malloc, free);
    if (!value)
        *problem = reading.problem ? xstrdup(reading.problem)
                                   : xasprintf("line %d: %s", error.line, error.text);
    return value;
}
