#include "compare/suite.h"

#include <ctype.h>
#include <fnmatch.h>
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
    MOST_EXPANDED_BYTES = 32 * SUITE_MOST_BYTES,
    BYTES_PER_SETTING = 64,
};

struct reading {
    struct yaml_reader yaml;
    size_t expanded_bytes;
    struct index_map names;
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

struct member {
    yaml_node_t *key, *value, *map;
};

typedef VECTOR(struct member) member_list;

static void add_members(struct reading *reading, member_list *members, struct index_map *seen,
                        yaml_node_t *map, const char *what, int depth)
{
    struct yaml_reader *yaml = &reading->yaml;
    size_t count = yaml_map_size(yaml, map, what, MOST_MEMBERS);
    yaml_node_t *merged = count ? yaml_find(yaml, map, "<<") : NULL;

    if (depth > MOST_MERGES)
        yaml_complain(yaml, map, "'<<' goes more than %d deep", MOST_MERGES);
    reading->expanded_bytes += BYTES_PER_SETTING;
    for (size_t i = 0; i < count; i++) {
        struct member member = {yaml_key(yaml, map, i), yaml_value(yaml, map, i), map};
        const char *name = read_text(reading, member.key, "a key");

        if (strcmp(name, "<<") != 0 &&
            index_map_intern(seen, fingerprint_add_text(0, name), 0) == members->count)
            VECTOR_PUSH(members, member);
    }
    if (merged && merged->type != YAML_SEQUENCE_NODE)
        add_members(reading, members, seen, merged, "the value of '<<'", depth + 1);
    for (size_t i = 0; merged && merged->type == YAML_SEQUENCE_NODE &&
                       i < yaml_list_size(yaml, merged, "'<<'", MOST_MEMBERS);
         i++)
        add_members(reading, members, seen, yaml_item(yaml, merged, i), "a member of '<<'",
                    depth + 1);
}

/* A mapping's own keys hide those that `<<` merges in, and an earlier merge hides a later one. */
static member_list read_members(struct reading *reading, yaml_node_t *map, const char *what)
{
    member_list members = {0};
    struct index_map seen = {0};

    add_members(reading, &members, &seen, map, what, 0);
    index_map_free(&seen);
    return members;
}

static yaml_node_t *find_member(struct reading *reading, const member_list *members,
                                const char *name)
{
    for (size_t i = 0; i < members->count; i++)
        if (strcmp(yaml_text(&reading->yaml, members->items[i].key, "a key"), name) == 0)
            return members->items[i].value;
    return NULL;
}

static void read_variables(struct reading *reading, suite_settings *settings,
                           const struct suite_key *key, yaml_node_t *map)
{
    member_list members = read_members(reading, map, key->name);

    for (size_t i = 0; i < members.count; i++) {
        yaml_node_t *name = members.items[i].key;
        const char *value = read_text(reading, members.items[i].value, "its value");

        add_setting(settings, key, name,
                    xasprintf("%s=%s", read_text(reading, name, "a key"), value));
    }
    free(members.items);
}

static void read_setting(struct reading *reading, suite_settings *settings,
                         const struct suite_key *key, yaml_node_t *node)
{
    bool is_command = key->row->traits & OPTION_COMMAND;
    bool is_variable = key->row->traits & OPTION_MAP, is_list = node->type == YAML_SEQUENCE_NODE;

    if (is_list && is_command) {
        add_setting(settings, key, node, read_words(reading, node, key->name));
        settings->items[settings->count - 1].is_quoted = true;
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

/* Keys that match `own_keys` are for the caller to read. */
static void read_settings(struct reading *reading, suite_settings *settings,
                          const member_list *members, const char *own_keys)
{
    size_t hiding = 0;

    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = &members->items[i];
        const char *name = read_text(reading, member->key, "a key");
        struct suite_key key = suite_key_named(name);

        /* A key also hides a merged one that is its other spelling. */
        if (i && member->map != member[-1].map)
            hiding = settings->count;
        if (key.row && !has_setting(settings, hiding, name))
            read_setting(reading, settings, &key, member->value);
        else if (!key.row && fnmatch(own_keys, name, FNM_EXTMATCH) != 0)
            yaml_complain(
                &reading->yaml, member->key,
                "unknown key '%s'; the usual ones are name, command, prepare, input, env, "
                "harness, matrix, metrics, function, events, seeds and fail-above; and beside "
                "'benchmarks', setup",
                name);
    }
}

/* Adds the parameters that the matrix lacks. */
static void read_matrix(struct reading *reading, parameter_list *matrix, yaml_node_t *map)
{
    member_list members = read_members(reading, map, "'matrix'");

    for (size_t i = 0; i < members.count && !reading->yaml.problem; i++) {
        yaml_node_t *list = members.items[i].value;
        const char *name = read_text(reading, members.items[i].key, "a key");
        size_t count = yaml_list_size(&reading->yaml, list, name, MOST_MEMBERS), place = 0;

        while (place < matrix->count && strcmp(matrix->items[place].name, name) != 0)
            place++;
        if (place < matrix->count)
            continue;
        if (!count || strcmp(name, "seed") == 0)
            yaml_complain(&reading->yaml, list,
                          count ? "'%s' is steady's own" : "'%s' has no values", name);
        VECTOR_PUSH(matrix, (struct parameter){.name = xstrdup(name)});
        for (size_t value = 0; value < count; value++)
            VECTOR_PUSH(&matrix->items[place].values,
                        xstrdup(read_text(reading, yaml_item(&reading->yaml, list, value), name)));
        if (parameters_combinations(matrix) > SUITE_MOST_BENCHMARKS)
            yaml_complain(&reading->yaml, list, "the matrix has over 10,000 combinations");
    }
    free(members.items);
}

/* Parameters that the name does not use follow it, as in "sort/size=10". */
static char *name_pattern(const char *name, const parameter_list *matrix)
{
    char *pattern = xstrdup(name);

    for (size_t i = 0; i < matrix->count; i++) {
        char *use = xasprintf("{%s}", matrix->items[i].name), *shorter = pattern;

        pattern = strstr(name, use) ? xstrdup(shorter)
                                    : xasprintf("%s/%s=%s", shorter, matrix->items[i].name, use);
        free(shorter);
        free(use);
    }
    return pattern;
}

static void add_benchmark(struct reading *reading, struct suite *suite, yaml_node_t *node,
                          struct suite_benchmark benchmark)
{
    const char *name = benchmark.name;
    size_t first = index_map_intern(&reading->names, fingerprint_add_text(0, name), 0);

    for (const char *c = name; *c && !reading->yaml.problem; c++)
        if (iscntrl((unsigned char)*c) || c - name >= MOST_NAME_BYTES)
            yaml_complain(&reading->yaml, node, "a name is one line of %d bytes at most",
                          MOST_NAME_BYTES);
    if (first < suite->benchmarks.count)
        yaml_complain(&reading->yaml, node, "the name '%s' is repeated from line %zu", name,
                      suite->benchmarks.items[first].line);
    if (suite->benchmarks.count == SUITE_MOST_BENCHMARKS)
        yaml_complain(&reading->yaml, node, "there are more than 10,000 benchmarks");
    VECTOR_PUSH(&suite->benchmarks, benchmark);
}

static void read_entry(struct reading *reading, struct suite *suite, yaml_node_t *map,
                       yaml_node_t *shared_matrix)
{
    member_list members = read_members(reading, map, "a benchmark");
    struct suite_entry entry = {0};

    read_settings(reading, &entry.settings, &members, "@(name|matrix)");
    read_matrix(reading, &entry.matrix, find_member(reading, &members, "matrix"));
    read_matrix(reading, &entry.matrix, shared_matrix);

    yaml_node_t *node =
        find_member(reading, &members, "name") ?: yaml_need(&reading->yaml, map, "name");
    char *name = read_value(reading, node, "name"), *pattern = name_pattern(name, &entry.matrix);

    if (!has_setting(&entry.settings, entry.settings.count, "command") &&
        !has_setting(&suite->defaults, suite->defaults.count, "command"))
        yaml_complain(&reading->yaml, map, "'%s' has no command", name);
    for (size_t i = 0; !reading->yaml.problem && i < parameters_combinations(&entry.matrix); i++)
        add_benchmark(reading, suite, node,
                      (struct suite_benchmark){parameters_substitute(&entry.matrix, i, pattern),
                                               yaml_line(node ?: map), suite->entries.count, i});
    VECTOR_PUSH(&suite->entries, entry);
    free(members.items);
    free(name);
    free(pattern);
}

char *suite_parse(struct suite *suite, const char *text, size_t length)
{
    struct reading reading = {0};
    struct yaml_reader *yaml = &reading.yaml;
    yaml_node_t *root = yaml_open(yaml, text, length, true);

    *suite = (struct suite){0};
    if (root && root->type != YAML_MAPPING_NODE)
        yaml_complain(yaml, root, "a suite starts with 'benchmarks:'");

    member_list members = read_members(&reading, root, "a suite");

    read_settings(&reading, &suite->defaults, &members, "@(benchmarks|setup|matrix)");

    yaml_node_t *setup = find_member(&reading, &members, "setup");
    yaml_node_t *list = yaml_need(yaml, root, "benchmarks");
    size_t count = yaml_list_size(yaml, list, "'benchmarks'", SUITE_MOST_BENCHMARKS);

    suite->setup = setup ? read_value(&reading, setup, "setup") : NULL;
    if (!count)
        yaml_complain(yaml, list, "there are no benchmarks");
    for (size_t i = 0; i < count && !yaml->problem; i++)
        read_entry(&reading, suite, yaml_item(yaml, list, i),
                   find_member(&reading, &members, "matrix"));
    index_map_free(&reading.names);
    free(members.items);
    if (yaml->problem)
        suite_free(suite);
    return yaml_close(yaml);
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
    for (size_t i = 0; i < suite->benchmarks.count; i++)
        free(suite->benchmarks.items[i].name);
    for (size_t i = 0; i < suite->entries.count; i++) {
        struct suite_entry *entry = &suite->entries.items[i];

        for (size_t parameter = 0; parameter < entry->matrix.count; parameter++)
            free((char *)entry->matrix.items[parameter].name);
        parameters_free(&entry->matrix);
        suite_settings_free(&entry->settings);
    }
    free(suite->entries.items);
    free(suite->setup);
    suite_settings_free(&suite->defaults);
    free(suite->benchmarks.items);
    *suite = (struct suite){0};
}
