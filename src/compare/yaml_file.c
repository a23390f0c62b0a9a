#include "compare/yaml_file.h"

#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/fingerprint.h"
#include "base/index_map.h"
#include "base/macros.h"
#include "base/parse.h"

char *yaml_slurp(const char *path, const char *kind, size_t most_bytes, size_t *length)
{
    return yaml_slurp_stream(fopen(path, "re"), path, kind, most_bytes, length);
}

char *yaml_slurp_stream(FILE *file, const char *path, const char *kind, size_t most_bytes,
                        size_t *length)
{
    char *text = xreallocarray(NULL, most_bytes + 1, 1);

    *length = file ? fread(text, 1, most_bytes + 1, file) : 0;
    if (!file || ferror(file))
        die_errno("cannot read the %s '%s'", kind, path);
    if (*length > most_bytes)
        die("cannot read '%s': a %s is at most %llu MiB", path, kind, most_bytes / MIB);
    fclose(file);
    return text;
}

static void complain_at(struct yaml_reader *reader, size_t line, const char *text)
{
    if (!reader->problem)
        reader->problem = xasprintf("line %zu: %s", line, text);
}

void yaml_complain(struct yaml_reader *reader, const yaml_node_t *node, const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    complain_at(reader, node ? yaml_line(node) : 1, text);
}

/* libyaml does not name the two characters that look like a space. */
static const char *spacing_advice(const char *text, size_t length, size_t line)
{
    for (size_t at = 0; at < length && line > 0; at++) {
        if (line == 1 && text[at] == '\t')
            return "; use spaces, not tabs";
        if (line == 1 && text[at] == '\xc2' && at + 1 < length && text[at + 1] == '\xa0')
            return "; the line has a no-break space";
        line -= text[at] == '\n';
    }
    return "";
}

static void complain_of_syntax(struct yaml_reader *reader, const yaml_parser_t *parser,
                               const char *text, size_t length)
{
    size_t line = parser->problem_mark.line + 1;
    bool is_encoding = parser->error == YAML_READER_ERROR;
    char context[128] = "", message[512];

    for (size_t at = 0; is_encoding && at < MIN(parser->problem_offset, length); at++)
        line += text[at] == '\n';
    if (parser->context && parser->context_mark.line + 1 != line)
        snprintf(context, sizeof context, " %s from line %zu", parser->context,
                 parser->context_mark.line + 1);
    snprintf(message, sizeof message, "%s%s%s", parser->problem ?: "out of memory", context,
             is_encoding ? "; save the file as UTF-8 text" : spacing_advice(text, length, line));
    complain_at(reader, line, message);
}

struct yaml_extent {
    size_t depth, values, anchors, documents;
    bool allows_aliases;
};

/* Gives what is wrong, or null. */
static const char *measure(struct yaml_extent *extent, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SEQUENCE_START_EVENT:
        extent->depth++;
        extent->anchors += event->data.sequence_start.anchor != NULL;
        break;
    case YAML_MAPPING_START_EVENT:
        extent->depth++;
        extent->anchors += event->data.mapping_start.anchor != NULL;
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        extent->depth--;
        return NULL;
    case YAML_SCALAR_EVENT:
        extent->anchors += event->data.scalar.anchor != NULL;
        if (memchr(event->data.scalar.value, 0, event->data.scalar.length))
            return "a value holds a NUL character";
        if (!event->data.scalar.length && !extent->depth)
            return NULL; /* a last "---" */
        break;
    case YAML_ALIAS_EVENT:
        if (!extent->allows_aliases)
            return "an alias has no place here";
        break;
    default:
        extent->documents += event->type == YAML_DOCUMENT_START_EVENT;
        return NULL;
    }
    return extent->documents > 1                 ? "a second document starts; the file holds one"
           : extent->depth > YAML_MOST_DEPTH     ? "values are nested more than 16 deep"
           : ++extent->values > YAML_MOST_VALUES ? "there are more than 2,000,000 values"
           : extent->anchors > YAML_MOST_ANCHORS ? "there are more than 1,000 anchors"
                                                 : NULL;
}

static void start_parser(yaml_parser_t *parser, const char *text, size_t length)
{
    if (!yaml_parser_initialize(parser))
        die("out of memory");
    yaml_parser_set_input_string(parser, (const unsigned char *)text, length);
}

/* A pass of its own, since libyaml's loader has no limits, and is quadratic without them. */
static void check_extent(struct yaml_reader *reader, const char *text, size_t length,
                         bool allows_aliases)
{
    struct yaml_extent extent = {.allows_aliases = allows_aliases};
    yaml_parser_t parser;
    yaml_event_t event;

    start_parser(&parser, text, length);
    for (bool ended = false; !ended && !reader->problem;) {
        if (!yaml_parser_parse(&parser, &event)) {
            complain_of_syntax(reader, &parser, text, length);
            break;
        }

        const char *problem = measure(&extent, &event);

        if (problem)
            complain_at(reader, event.start_mark.line + 1, problem);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}

yaml_node_t *yaml_open(struct yaml_reader *reader, const char *text, size_t length,
                       bool allows_aliases)
{
    yaml_parser_t parser;

    *reader = (struct yaml_reader){0};
    check_extent(reader, text, length, allows_aliases);
    if (reader->problem)
        return NULL;
    start_parser(&parser, text, length);
    if (!yaml_parser_load(&parser, &reader->document))
        complain_of_syntax(reader, &parser, text, length);
    yaml_parser_delete(&parser);

    yaml_node_t *root = yaml_document_get_root_node(&reader->document);

    if (!root)
        complain_at(reader, 1, "the file is empty");
    return root;
}

struct composer {
    yaml_parser_t parser;
    struct yaml_reader *reader;
    struct yaml_extent extent;
    const char *text, *key;
    size_t length;
    yaml_item_reader *read;
    void *context;
    char *item_problem;
};

/* Gives false after a problem. The caller deletes the event either way. */
static bool next_event(struct composer *composer, yaml_event_t *event)
{
    *event = (yaml_event_t){0};
    if (!composer->reader->problem && !yaml_parser_parse(&composer->parser, event))
        complain_of_syntax(composer->reader, &composer->parser, composer->text, composer->length);

    const char *problem = measure(&composer->extent, event);

    if (problem)
        complain_at(composer->reader, event->start_mark.line + 1, problem);
    return !composer->reader->problem;
}

static int compose(struct composer *composer, yaml_document_t *document, bool is_long_list);

static void compose_items(struct composer *composer)
{
    for (int node = 1; node;) {
        struct yaml_reader item = {0};

        yaml_document_initialize(&item.document, NULL, NULL, NULL, 1, 1);
        composer->extent.values = 0;
        node = compose(composer, &item.document, false);
        if (node && !composer->item_problem && !composer->reader->problem)
            composer->read(&item, yaml_document_get_root_node(&item.document), composer->context);
        composer->item_problem = composer->item_problem ?: item.problem;
        yaml_close(&item);
    }
}

static bool is_text(const yaml_node_t *node, const char *text)
{
    return node->type == YAML_SCALAR_NODE && strcmp((char *)node->data.scalar.value, text) == 0;
}

/* Adds the next value to the document. Gives its node, or 0 at the end of what holds it. */
static int compose(struct composer *composer, yaml_document_t *document, bool is_long_list)
{
    yaml_event_t event;
    yaml_event_type_t type = next_event(composer, &event) ? event.type : YAML_NO_EVENT;
    int node = 0;

    if (type == YAML_SCALAR_EVENT)
        node = yaml_document_add_scalar(document, NULL, event.data.scalar.value,
                                        (int)event.data.scalar.length, YAML_ANY_SCALAR_STYLE);
    else if (type == YAML_SEQUENCE_START_EVENT)
        node = yaml_document_add_sequence(document, NULL, YAML_ANY_SEQUENCE_STYLE);
    else if (type == YAML_MAPPING_START_EVENT)
        node = yaml_document_add_mapping(document, NULL, YAML_ANY_MAPPING_STYLE);
    if (node)
        yaml_document_get_node(document, node)->start_mark = event.start_mark;
    yaml_event_delete(&event);
    if (type == YAML_SEQUENCE_START_EVENT && is_long_list)
        compose_items(composer);
    else if (type == YAML_SEQUENCE_START_EVENT)
        for (int item; (item = compose(composer, document, false));)
            yaml_document_append_sequence_item(document, node, item);
    for (int key; type == YAML_MAPPING_START_EVENT && (key = compose(composer, document, false));) {
        int value = compose(composer, document,
                            composer->extent.depth == 1 &&
                                is_text(yaml_document_get_node(document, key), composer->key));

        if (value)
            yaml_document_append_mapping_pair(document, node, key, value);
    }
    return node;
}

yaml_node_t *yaml_open_list(struct yaml_reader *reader, const char *text, size_t length,
                            const char *key, yaml_item_reader *read, void *context,
                            char **item_problem)
{
    struct composer composer = {.reader = reader,
                                .text = text,
                                .key = key,
                                .length = length,
                                .read = read,
                                .context = context};
    yaml_event_t event;

    *reader = (struct yaml_reader){0};
    yaml_document_initialize(&reader->document, NULL, NULL, NULL, 1, 1);
    start_parser(&composer.parser, text, length);
    for (bool goes_on = true; goes_on; yaml_event_delete(&event)) {
        goes_on = next_event(&composer, &event) && event.type != YAML_STREAM_END_EVENT;
        if (goes_on && event.type == YAML_DOCUMENT_START_EVENT && composer.extent.documents == 1)
            compose(&composer, &reader->document, false);
    }
    yaml_parser_delete(&composer.parser);
    *item_problem = composer.item_problem;
    if (!yaml_document_get_root_node(&reader->document))
        complain_at(reader, 1, "the file is empty");
    return reader->problem ? NULL : yaml_document_get_root_node(&reader->document);
}

char *yaml_close(struct yaml_reader *reader)
{
    yaml_document_delete(&reader->document);
    return reader->problem;
}

static size_t checked_size(struct yaml_reader *reader, yaml_node_t *node, const char *what,
                           size_t size, size_t most)
{
    if (size > most)
        yaml_complain(reader, node, "%s has more than %zu members", what, most);
    return reader->problem ? 0 : size;
}

size_t yaml_list_size(struct yaml_reader *reader, yaml_node_t *node, const char *what, size_t most)
{
    if (node && node->type == YAML_SEQUENCE_NODE)
        return checked_size(reader, node, what,
                            node->data.sequence.items.top - node->data.sequence.items.start, most);
    if (node)
        yaml_complain(reader, node, "%s should be a list, with '- ' before each member", what);
    return 0;
}

size_t yaml_map_size(struct yaml_reader *reader, yaml_node_t *node, const char *what, size_t most)
{
    if (node && node->type != YAML_MAPPING_NODE)
        yaml_complain(reader, node, "%s should be lines of 'key: value'", what);
    if (!node || reader->problem)
        return 0;

    size_t size = checked_size(reader, node, what,
                               node->data.mapping.pairs.top - node->data.mapping.pairs.start, most);
    struct index_map seen = {0};

    for (size_t i = 0; i < size; i++) {
        const char *key = yaml_text(reader, yaml_key(reader, node, i), "a key");

        if (index_map_intern(&seen, fingerprint_add_text(0, key), 0) != i)
            yaml_complain(reader, yaml_key(reader, node, i), "the key '%s' is repeated", key);
    }
    index_map_free(&seen);
    return reader->problem ? 0 : size;
}

const char *yaml_text(struct yaml_reader *reader, yaml_node_t *node, const char *what)
{
    if (node && node->type == YAML_SCALAR_NODE)
        return (const char *)node->data.scalar.value;
    if (node)
        yaml_complain(reader, node,
                      "%s should be one value; put quotes around text with [, { or :", what);
    return "";
}

uint64_t yaml_count(struct yaml_reader *reader, yaml_node_t *node, const char *what)
{
    const char *text = yaml_text(reader, node, what);
    uint64_t count = 0;

    if (!node || (parse_count(text, &count) && count <= INT64_MAX))
        return count;
    yaml_complain(reader, node, "%s should be a whole number, not '%s'", what, text);
    return 0;
}

yaml_node_t *yaml_item(struct yaml_reader *reader, yaml_node_t *list, size_t index)
{
    return yaml_document_get_node(&reader->document, list->data.sequence.items.start[index]);
}

yaml_node_t *yaml_key(struct yaml_reader *reader, yaml_node_t *map, size_t index)
{
    return yaml_document_get_node(&reader->document, map->data.mapping.pairs.start[index].key);
}

yaml_node_t *yaml_value(struct yaml_reader *reader, yaml_node_t *map, size_t index)
{
    return yaml_document_get_node(&reader->document, map->data.mapping.pairs.start[index].value);
}

yaml_node_t *yaml_find(struct yaml_reader *reader, yaml_node_t *map, const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (size_t i = 0; map->data.mapping.pairs.start + i < map->data.mapping.pairs.top; i++)
        if (strcmp(yaml_text(reader, yaml_key(reader, map, i), "a key"), key) == 0)
            return yaml_value(reader, map, i);
    return NULL;
}

yaml_node_t *yaml_need(struct yaml_reader *reader, yaml_node_t *map, const char *key)
{
    yaml_node_t *value = yaml_find(reader, map, key);

    if (!value)
        yaml_complain(reader, map, "'%s' is missing", key);
    return value;
}

static int add_text(yaml_document_t *document, const char *text)
{
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                    YAML_ANY_SCALAR_STYLE);
}

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

static int add_node(yaml_document_t *document, json_t *value, bool flows,
                    const char *const *flow_keys)
{
    const char *key = NULL;
    json_t *member = NULL;
    char number[32];
    int node = 0;

    if (json_is_object(value)) {
        node = yaml_document_add_mapping(document, NULL,
                                         flows ? YAML_FLOW_MAPPING_STYLE : YAML_ANY_MAPPING_STYLE);
        json_object_foreach(value, key, member) {
            int key_node = add_text(document, key);

            yaml_document_append_mapping_pair(
                document, node, key_node,
                add_node(document, member, is_among(key, flow_keys), flow_keys));
        }
    } else if (json_is_array(value)) {
        flows |= json_is_number(json_array_get(value, 0));
        node = yaml_document_add_sequence(
            document, NULL, flows ? YAML_FLOW_SEQUENCE_STYLE : YAML_ANY_SEQUENCE_STYLE);
        for (size_t i = 0; i < json_array_size(value); i++)
            yaml_document_append_sequence_item(
                document, node, add_node(document, json_array_get(value, i), false, flow_keys));
    } else {
        snprintf(number, sizeof number, "%lld", json_integer_value(value));
        /* The fewest digits that read back as the same number. */
        for (int digits = 15; json_is_real(value) && digits <= 17 &&
                              (digits == 15 || strtod(number, NULL) != json_real_value(value));
             digits++)
            snprintf(number, sizeof number, "%.*g", digits, json_real_value(value));
        node = add_text(document, json_string_value(value) ?: number);
    }
    return node;
}

/* A failed write shows in the stream's error flag. */
void yaml_write(FILE *stream, json_t *document, const char *const *flow_keys)
{
    yaml_document_t tree;
    yaml_emitter_t emitter;

    if (!yaml_document_initialize(&tree, NULL, NULL, NULL, 1, 1) ||
        !yaml_emitter_initialize(&emitter))
        die("out of memory");
    add_node(&tree, document, false, flow_keys);
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);

    bool is_written = yaml_emitter_dump(&emitter, &tree) && yaml_emitter_close(&emitter);

    CHECK(is_written || ferror(stream), "cannot write YAML: %s", emitter.problem);
    yaml_emitter_delete(&emitter);
}
