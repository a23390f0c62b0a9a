/* Folded stacks: `outer;inner;leaf COUNT` a line. */
#include "report/profile/profile.h"

#include <ctype.h>
#include <inttypes.h>

static void write_stack(FILE *stream, const struct profile *profile,
                        const struct profile_node *node)
{
    if (node->parent != PROFILE_ROOT) {
        write_stack(stream, profile, &profile->nodes.items[node->parent]);
        fputc_unlocked(';', stream);
    }
    /* Rust's arrays and Java's types hold the separator. */
    for (const char *next = profile->functions.items[node->function].name; *next; next++)
        fputc_unlocked(*next == ';' ? ':' : iscntrl((unsigned char)*next) ? '?' : *next, stream);
}

void profile_write_folded(FILE *stream, const struct profile *profile)
{
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];

        if (node->self[0]) {
            write_stack(stream, profile, node);
            fprintf(stream, " %" PRIu64 "\n", node->self[0]);
        }
    }
}
