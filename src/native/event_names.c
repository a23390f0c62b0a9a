#include "native/event_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/event_list.h"
#include "host/files.h"
#include "host/pmu.h"

/* A PMU describes each term as bits of a field, such as "config:0-7,32-35". */
static void set_term(struct perf_event_attr *attributes, const char *format, uint64_t value,
                     const char *name)
{
    uint64_t *field = strncmp(format, "config1:", 8) == 0   ? (uint64_t *)&attributes->bp_addr
                      : strncmp(format, "config2:", 8) == 0 ? (uint64_t *)&attributes->bp_len
                                                            : (uint64_t *)&attributes->config;

    for (char *range = strchr(format, ':'); range && *range;) {
        unsigned long bit = strtoul(range + 1, &range, 10);
        unsigned long last = *range == '-' ? strtoul(range + 1, &range, 10) : bit;

        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *field |= (value & 1) << bit;
    }
    if (value)
        die("a value is too large for its field in the event '%s'", name);
}

static void set_terms(struct perf_event_attr *attributes, const char *pmu, char *terms,
                      const char *name)
{
    for (char *term; (term = strsep(&terms, ","));) {
        char *value = term, *key = strsep(&value, "="), *end = "";
        char *format = strcmp(key, "config") == 0 ? xstrdup("config:0-63")
                                                  : host_read(HOST_PMUS "/%s/format/%s", pmu, key);
        char *alias = format ? NULL : host_read(HOST_PMUS "/%s/events/%s", pmu, key);
        uint64_t number = value ? strtoull(value, &end, 0) : 1;

        if ((!format && !alias) || *end || end == value)
            die("bad term '%s' in the event '%s'; see " HOST_PMUS "/%s/format and events", key,
                name, pmu);
        if (format)
            set_term(attributes, format, number, name);
        else
            set_terms(attributes, pmu, alias, name);
        free(format);
        free(alias);
    }
}

/* `base` is "pmu/term,term=value/". */
static void encode_from_sysfs(struct event_encoding *encoding, char *base, const char *name)
{
    const char *pmu = strsep(&base, "/");
    char *terms = strsep(&base, "/");
    long long type = host_read_number(-1, HOST_PMUS "/%s/type", pmu);

    if (!base || *base)
        die("the event '%s' is not of the form PMU/TERM=VALUE,.../", name);
    if (type < 0)
        die("this machine has no PMU '%s', as in the event '%s'; see " HOST_PMUS, pmu, name);
    encoding->attributes.type = (uint32_t)type;
    encoding->names_pmu = true;
    set_terms(&encoding->attributes, pmu, terms, name);
}

static void encode_with_libpfm(struct event_encoding *encoding, const char *base, const char *name)
{
    char *full_name = NULL;
    pfm_perf_encode_arg_t request = {
        .attr = &encoding->attributes, .fstr = &full_name, .size = sizeof request};
    int status = pfm_initialize();

    if (status == PFM_SUCCESS)
        status =
            pfm_get_os_event_encoding(base, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (status != PFM_SUCCESS)
        die("unknown event '%s' (libpfm4: %s); 'perf list' has the names", name,
            pfm_strerror(status));
    encoding->names_pmu = strncmp(full_name, "perf", 4) != 0; /* "perf::" and "perf_raw::" */
    encoding->names_mode = encoding->attributes.exclude_user || encoding->attributes.exclude_kernel;
    free(full_name);
}

static void apply_modifiers(struct event_encoding *encoding, const char *modifiers)
{
    struct perf_event_attr *attributes = &encoding->attributes;

    if (strpbrk(modifiers, "ukh")) {
        encoding->names_mode = true;
        attributes->exclude_user = !strchr(modifiers, 'u');
        attributes->exclude_kernel = !strchr(modifiers, 'k');
        attributes->exclude_hv = !strchr(modifiers, 'h');
    }
    if (strpbrk(modifiers, "GH")) {
        attributes->exclude_guest = !strchr(modifiers, 'G');
        attributes->exclude_host = !strchr(modifiers, 'H');
    }
    /* 'p', 'P', 'S' and 'W' are about sampling and scheduling, and change no count. */
    attributes->exclude_idle |= strchr(modifiers, 'I') != NULL;
    attributes->pinned |= strchr(modifiers, 'D') != NULL;
    attributes->exclusive |= strchr(modifiers, 'e') != NULL;
}

struct event_encoding event_encode(const char *name)
{
    struct event_encoding encoding = {0};
    const char *modifiers = event_modifiers(name);
    bool has_terms = strchr(name, '/') != NULL;
    char *base = xstrdup(name);

    if (modifiers)
        base[modifiers - name - !has_terms] = '\0';
    if (has_terms)
        encode_from_sysfs(&encoding, base, name);
    else
        encode_with_libpfm(&encoding, base, name);
    apply_modifiers(&encoding, modifiers ? modifiers : "");
    free(base);
    return encoding;
}
