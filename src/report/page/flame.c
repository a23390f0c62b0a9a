#include "report/page/flame.h"

#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/fingerprint.h"
#include "base/index_map.h"
#include "report/page/html.h"
#include "result/json_text.h"

EMBED_TEXT(flame_style, "report/page/flame.css");
EMBED_TEXT(flame_script, "report/page/flame.js");

enum {
    /* A stack with a smaller share of the total stays within its caller, to bound the page. */
    SMALLEST_SHARE = 200000
};

enum flame_side {
    SIDE_PROFILE,
    SIDE_BASELINE,
    SIDE_COUNT
};

struct flame_frame {
    uint32_t parent;
    const struct profile_function *function;
    uint64_t cost[SIDE_COUNT];
};

struct graph {
    bool is_differential;
    VECTOR(struct flame_frame) frames;
    struct index_map frame_indexes;
    uint64_t total[SIDE_COUNT];
};

/* Two builds lie at different paths, so a comparison goes by names alone. */
static uint64_t function_key(const struct graph *graph, const struct profile_function *function)
{
    uint64_t key = fingerprint_add_text(0, function->name);

    return graph->is_differential ? key : fingerprint_add_text(key, function->object);
}

static void add_side(struct graph *graph, const struct profile *profile, size_t event,
                     enum flame_side side)
{
    uint32_t *frame_of = xcalloc(profile->nodes.count, sizeof *frame_of);

    graph->total[side] = profile_total(profile, event);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = &profile->functions.items[node->function];
        uint32_t parent = node->parent == PROFILE_ROOT ? PROFILE_ROOT : frame_of[node->parent];

        frame_of[i] =
            index_map_intern(&graph->frame_indexes, parent, function_key(graph, function));
        if (frame_of[i] == graph->frames.count)
            VECTOR_PUSH(&graph->frames, (struct flame_frame){parent, function, {0}});
        graph->frames.items[frame_of[i]].cost[side] += node->inclusive[event];
    }
    free(frame_of);
}

static bool is_visible(const struct graph *graph, const struct flame_frame *frame)
{
    return frame->cost[SIDE_PROFILE] > graph->total[SIDE_PROFILE] / SMALLEST_SHARE ||
           frame->cost[SIDE_BASELINE] > graph->total[SIDE_BASELINE] / SMALLEST_SHARE;
}

static json_t *graph_to_json(const struct graph *graph, const char *event)
{
    json_t *nodes = json_array(), *functions = json_array();
    json_int_t *written_as = xcalloc(graph->frames.count, sizeof *written_as);
    struct index_map function_indexes = {0};

    for (size_t i = 0; i < graph->frames.count; i++) {
        const struct flame_frame *frame = &graph->frames.items[i];

        if (!is_visible(graph, frame))
            continue;

        uint32_t function = index_map_intern(&function_indexes, (uintptr_t)frame->function, 0);

        if (function == json_array_size(functions))
            json_array_append_new(functions,
                                  json_pack("[oo]", json_text(frame->function->name),
                                            json_text(basename(frame->function->object))));
        written_as[i] = (json_int_t)json_array_size(nodes);
        json_array_append_new(
            nodes,
            json_pack("[IiII]", frame->parent == PROFILE_ROOT ? -1 : written_as[frame->parent],
                      function, frame->cost[SIDE_PROFILE], frame->cost[SIDE_BASELINE]));
    }
    index_map_free(&function_indexes);
    free(written_as);
    return json_pack("{so s[II] so so}", "event", json_text(event), "total",
                     graph->total[SIDE_PROFILE], graph->total[SIDE_BASELINE], "functions",
                     functions, "nodes", nodes);
}

void flame_write(FILE *stream, const struct profile *profile, const struct profile *baseline,
                 size_t event)
{
    struct graph graph = {.is_differential = baseline != NULL};

    add_side(&graph, profile, event, SIDE_PROFILE);
    if (baseline)
        add_side(&graph, baseline, event, SIDE_BASELINE);
    fprintf(stream,
            "<div class=\"flame\">\n<style>\n%s</style>\n<div class=\"flame-controls\">\n"
            "<input class=\"flame-search\" type=\"search\" placeholder=\"Search functions\" "
            "aria-label=\"Search functions\">\n<button class=\"flame-reset\">Reset zoom</button>\n",
            flame_style);
    if (baseline)
        fputs("<select class=\"flame-side\" aria-label=\"Widths\"><option>Widths after</option>"
              "<option>Widths before</option></select>\n<span>Red grew, blue shrank.</span>\n",
              stream);
    fputs("<span class=\"flame-found\"></span>\n</div>\n<div class=\"flame-detail\"></div>\n"
          "<div class=\"flame-frames\"></div>\n",
          stream);
    html_put_json(stream, graph_to_json(&graph, profile->result.events.items[event].name));
    fprintf(stream, "<script>\n%s</script>\n</div>\n", flame_script);
    index_map_free(&graph.frame_indexes);
    free(graph.frames.items);
}
