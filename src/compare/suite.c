#include "compare/suite.h"

#include <ctype.h>
#include <string.h>

#include "base/command_line.h"
#include "base/fingerprint.h"
#include "base/index_map.h"
#include "compare/yaml_file.h"

enum {
    MOST_MEMBERS = 1000,
    MOST_NAME_BYTES = 200,
    MOST_MERGES = 8,
    /* Aliases let a small file ask for a great deal of text. */
    MOST_EXPANDED_BYTES = 16 * SUITE_MOST_BYTES,
    BYTES_PER_SETTING = 64,
};

struct reading {
    struct yaml_reader yaml;
    size_t expanded_bytes;
};

static const char *read_text(struct reading *reading, yaml_node_t *node, const char *what)
{
    const char *text = reading->yaml.problem ? "" : yaml_text(&reading->yaml, node, what);

    reading->expanded_bytes += strlen(text) + BYTES_PER_SETTING;
    if (reading->expanded_bytes > MOST_EXPANDED_BYTES)
        yaml_complain(&reading->yaml, node, "aliases make the suite larger than %d MiB",
                      MOST_EXPANDED_BYTES >> 20);
    return text;
}

/* Without the newline that ends a block of text. */
static char *read_value(struct reading *reading, yaml_node_t *node, const char *key)
{
    const char *text = read_text(reading, node, key);
    int length = (int)strlen(text);

    while (length > 0 && text[length - 1] == '\n')
        length--;
    if (length == 0)
        yaml_complain(&reading->yaml, node, "'%s' has no value", key);
    return xasprintf("%.*s", length, text);
}

static char *read_words(struct reading *reading, yaml_node_t *list, const char *key)
{
    size_t count = yaml_list_size(&reading->yaml, list, key, MOST_MEMBERS);
    char **words = xcalloc(count + 1, sizeof *words);

    for (size_t i = 0; i < count; i++)
        words[i] = (char *)read_text(reading, yaml_item(&reading->yaml, list, i), "a word");
    if (!count)
        yaml_complain(&reading->yaml, list, "'%s' has no value", key);

    struct command_line command = count ? command_line_from_words(words) : (struct command_line){0};
    char *text = xstrdup(command.text ?: "");

    if (count)
        command_line_free(&command);
    free(words);
    return text;
}

/* Takes `value`. */
static void add_setting(suite_settings *settings, const struct suite_key *key, yaml_node_t *node,
                        char *value)
{
    struct suite_setting setting = {.key = *key, .line = yaml_line(node)};

    setting.value = value;
    VECTOR_PUSH(settings, setting);
}

static void read_variables(struct reading *reading, suite_settings *settings,
                           const struct suite_key *key, yaml_node_t *map)
{
    size_t count = yaml_map_size(&reading->yaml, map, key->name, MOST_MEMBERS);

    for (size_t i = 0; i < count; i++) {
        yaml_node_t *name = yaml_key(&reading->yaml, map, i);
        const char *value = read_text(reading, yaml_value(&reading->yaml, map, i), "a variable");

        add_setting(settings, key, name,
                    xasprintf("%s=%s", read_text(reading, name, "a key"), value));
    }
}

static void read_setting(struct reading *reading, suite_settings *settings,
                         const struct suite_key *key, yaml_node_t *node)
{
    bool is_command = key->row->traits & OPTION_COMMAND;
    bool is_variable = key->row->traits & OPTION_MAP, is_list = node->type == YAML_SEQUENCE_NODE;

    if (is_list && is_command) {
        add_setting(settings, key, node, read_words(reading, node, key->name));
    } else if (is_list && key->row->traits & OPTION_LIST) {
        for (size_t i = 0; i < yaml_list_size(&reading->yaml, node, key->name, MOST_MEMBERS); i++) {
            yaml_node_t *item = yaml_item(&reading->yaml, node, i);

            if (is_variable && item->type == YAML_MAPPING_NODE)
                read_variables(reading, settings, key, item);
            else
                add_setting(settings, key, item, read_value(reading, item, key->name));
        }
    } else if (is_variable && node->type == YAML_MAPPING_NODE) {
        read_variables(reading, settings, key, node);
    } else {
        add_setting(settings, key, node, read_value(reading, node, key->name));
    }
}

static bool has_setting(const suite_settings *settings, size_t among, const char *name)
{
    for (size_t i = 0; i < among; i++)
        if (option_is_named(settings->items[i].key.row, name))
            return true;
    return false;
}

/* `own_key` is for the caller to read. A mapping's own keys hide those that `<<` merges in. */
static void read_settings(struct reading *reading, suite_settings *settings, yaml_node_t *map,
                          const char *own_key, const char *what)
{
    for (int merges = 0; map; map = yaml_find(&reading->yaml, map, "<<"), merges++) {
        size_t count = yaml_map_size(&reading->yaml, map, what, MOST_MEMBERS);
        size_t hiding = settings->count;

        if (merges > MOST_MERGES)
            yaml_complain(&reading->yaml, map, "'<<' goes more than %d deep", MOST_MERGES);
        if (reading->yaml.problem)
            return;
        for (size_t i = 0; i < count; i++) {
            yaml_node_t *node = yaml_key(&reading->yaml, map, i);
            const char *name = read_text(reading, node, "a key");
            struct suite_key key = suite_key_named(name);

            if (key.row && !has_setting(settings, hiding, name))
                read_setting(reading, settings, &key, yaml_value(&reading->yaml, map, i));
            else if (!key.row && strcmp(name, own_key) != 0 && strcmp(name, "<<") != 0)
                yaml_complain(&reading->yaml, node,
                              "unknown key '%s'; the usual ones are %s, command, prepare, input, "
                              "env, function, only, events, seeds and fail-above",
                              name, own_key);
        }
        what = "the value of '<<'";
    }
}

static void read_benchmark(struct reading *reading, struct suite *suite, yaml_node_t *map)
{
    struct suite_benchmark benchmark = {.line = yaml_line(map)};

    read_settings(reading, &benchmark.settings, map, "name", "a benchmark");

    yaml_node_t *name = yaml_need(&reading->yaml, map, "name");

    benchmark.name = read_value(reading, name, "name");
    benchmark.line = name ? yaml_line(name) : benchmark.line;
    for (const char *c = benchmark.name; *c; c++)
        if (iscntrl((unsigned char)*c) || c - benchmark.name >= MOST_NAME_BYTES)
            yaml_complain(&reading->yaml, name, "a name is one line of %d bytes at most",
                          MOST_NAME_BYTES);
    if (!has_setting(&benchmark.settings, benchmark.settings.count, "command") &&
        !has_setting(&suite->defaults, suite->defaults.count, "command"))
        yaml_complain(&reading->yaml, map, "'%s' has no command", benchmark.name);
    VECTOR_PUSH(&suite->benchmarks, benchmark);
}

static void read_benchmarks(struct reading *reading, struct suite *suite, yaml_node_t *list)
{
    size_t count = yaml_list_size(&reading->yaml, list, "'benchmarks'", SUITE_MOST_BENCHMARKS);
    struct index_map names = {0};

    if (!count)
        yaml_complain(&reading->yaml, list, "there are no benchmarks");
    for (size_t i = 0; i < count && !reading->yaml.problem; i++) {
        yaml_node_t *map = yaml_item(&reading->yaml, list, i);

        read_benchmark(reading, suite, map);

        const char *name = suite->benchmarks.items[i].name;
        size_t first = index_map_intern(&names, fingerprint_add_text(0, name), 0);

        if (first != i)
            yaml_complain(&reading->yaml, yaml_find(&reading->yaml, map, "name"),
                          "the name '%s' is repeated from line %zu", name,
                          suite->benchmarks.items[first].line);
    }
    index_map_free(&names);
}

char *suite_parse(struct suite *suite, const char *text, size_t length)
{
    struct reading reading = {0};
    yaml_node_t *root = yaml_open(&reading.yaml, text, length, true);

    *suite = (struct suite){0};
    if (root && root->type != YAML_MAPPING_NODE)
        yaml_complain(&reading.yaml, root, "a suite starts with 'benchmarks:'");
    read_settings(&reading, &suite->defaults, root, "benchmarks", "a suite");
    read_benchmarks(&reading, suite, yaml_need(&reading.yaml, root, "benchmarks"));
    if (reading.yaml.problem)
        suite_free(suite);
    return yaml_close(&reading.yaml);
}

struct suite suite_load(const char *path)
{
    size_t length = 0;
    char *text = yaml_slurp(path, "suite", SUITE_MOST_BYTES, &length);
    struct suite suite;
    char *problem = suite_parse(&suite, text, length);

    if (problem)
        die("%s: %s", path, problem);
    free(text);
    return suite;
}

void suite_settings_free(suite_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        free(settings->items[i].value);
    free(settings->items);
}

void suite_free(struct suite *suite)
{
    for (size_t i = 0; i < suite->benchmarks.count; i++) {
        free(suite->benchmarks.items[i].name);
        suite_settings_free(&suite->benchmarks.items[i].settings);
    }
    suite_settings_free(&suite->defaults);
    free(suite->benchmarks.items);
    *suite = (struct suite){0};
}
