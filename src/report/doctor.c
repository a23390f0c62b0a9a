#include "report/doctor.h"

#include <jansson.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "result/json_text.h"

enum {
    STATE_WIDTH = 8,
    TOPIC_WIDTH = 16,
};

static const struct {
    const char *name;
    enum colour colour;
} states[] = {
    [FINDING_QUIET] = {"ok", COLOUR_GREEN},
    [FINDING_NOISY] = {"noisy", COLOUR_YELLOW},
    [FINDING_UNKNOWN] = {"unknown", COLOUR_DIM},
};

static void write_finding(FILE *stream, const struct finding *finding)
{
    const char *reset = terminal_colour(stream, COLOUR_RESET);
    const char *dim = terminal_colour(stream, COLOUR_DIM);

    fprintf(stream, "%s%-*s%s%-*s", terminal_colour(stream, states[finding->state].colour),
            STATE_WIDTH, states[finding->state].name, reset, TOPIC_WIDTH, finding->topic);
    terminal_put_text(stream, finding->found);
    fputc('\n', stream);
    if (finding->state != FINDING_NOISY)
        return;
    fprintf(stream, "%s%*s%s%s\n", dim, STATE_WIDTH + TOPIC_WIDTH, "cost: ", reset, finding->cost);
    fprintf(stream, "%s%*s%s%s\n", dim, STATE_WIDTH + TOPIC_WIDTH, "cure: ", reset, finding->cure);
}

void doctor_write_text(FILE *stream, const struct findings *findings)
{
    const struct noise *noise = &findings->noise;
    size_t noisy = 0;

    for (size_t i = 0; i < findings->list.count; i++) {
        write_finding(stream, &findings->list.items[i]);
        noisy += findings->list.items[i].state == FINDING_NOISY;
    }
    fprintf(stream,
            "\nMeasured noise: a fixed loop of %.2f ms, run %zu times, varied by %.2f%% (MAD);\n"
            "one run in a hundred took at least %.1f%% longer than the median.\n",
            noise->median_ns / NS_PER_MS, noise->samples, 100 * noise->mad_ns / noise->median_ns,
            100 * (noise->slow_ns / noise->median_ns - 1));
    if (noisy)
        fprintf(
            stream,
            "\n%zu of %zu checks found noise. 'sudo steady quiet -- COMMAND' cures what a setting\n"
            "can, for the length of COMMAND. None of it affects 'steady stat'.\n",
            noisy, findings->list.count);
}

void doctor_write_json(FILE *stream, const struct findings *findings)
{
    const struct noise *noise = &findings->noise;
    json_t *checks = json_array();

    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];

        json_array_append_new(checks, json_pack("{ss ss so ss? ss?}", "name", finding->topic,
                                                "state", states[finding->state].name, "found",
                                                json_text(finding->found), "cost", finding->cost,
                                                "cure", finding->cure));
    }

    json_t *document =
        json_pack("{so s{sI sI sI sI}}", "checks", checks, "noise", "samples",
                  (json_int_t)noise->samples, "median_ns", (json_int_t)noise->median_ns, "mad_ns",
                  (json_int_t)noise->mad_ns, "p99_ns", (json_int_t)noise->slow_ns);

    json_dumpf(document, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(document);
}
