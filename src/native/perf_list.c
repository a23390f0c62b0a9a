#include "native/perf_list.h"

#include <fnmatch.h>
#include <string.h>

#include "base/capture.h"
#include "base/command_line.h"
#include "base/nameless_file.h"

struct listed {
    const char *name, *pmu, *terms;
};

static VECTOR(struct listed) events;

/* A name is indented by two. Its description follows, and then its "pmu/terms/". */
static void read_once(void)
{
    static struct captured output;
    const char *name = NULL;

    if (output.tail)
        return;

    int fd = nameless_file_open("perf's list of events");

    command_line_run_hook("perf list --details pmu | cat", NULL, fd);
    output = capture_close(fd);
    for (char *rest = output.tail, *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " ");
        char *after = line + indent, *word = strsep(&after, " ");

        if (indent == 2) {
            name = word;
        } else if (name && fnmatch("[a-z]*/*=*/", word, 0) == 0) {
            const char *pmu = strsep(&word, "/"), *terms = strsep(&word, "/");

            VECTOR_PUSH(&events,
                        (struct listed){name, strcmp(pmu, "default_core") ? pmu : "cpu", terms});
        }
    }
}

char *perf_list_terms(const char *event, const char *wanted_pmu, char **pmu)
{
    read_once();
    for (const struct listed *one = events.items; one < events.items + events.count; one++) {
        if (strcasecmp(one->name, event) != 0 || (wanted_pmu && strcmp(one->pmu, wanted_pmu) != 0))
            continue;
        if (pmu)
            *pmu = xstrdup(one->pmu);
        return xstrdup(one->terms);
    }
    return NULL;
}

void perf_list_names(FILE *stream)
{
    read_once();
    for (size_t i = 0; i < events.count; i++)
        fprintf(stream, "%s\n", events.items[i].name);
}
