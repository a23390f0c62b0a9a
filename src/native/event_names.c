#include "native/event_names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/event_list.h"
#include "base/macros.h"
#include "host/files.h"
#include "host/pmu.h"
#include "native/perf_list.h"

/* libpfm4 lacks these of the kernel's own. */
static const struct {
    const char *name;
    enum perf_sw_ids config;
} software_events[] = {
    {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS},
};

/* A PMU describes each term as bits of a field, such as "config:0-7,32-35". */
static void set_term(struct perf_event_attr *attributes, const char *format, uint64_t value,
                     const char *name)
{
    uint64_t *field = strncmp(format, "config1:", 8) == 0   ? (uint64_t *)&attributes->bp_addr
                      : strncmp(format, "config2:", 8) == 0 ? (uint64_t *)&attributes->bp_len
                                                            : (uint64_t *)&attributes->config;
    char *end = NULL;

    for (const char *range = strchr(format, ':'); range && *range; range = end) {
        unsigned long bit = strtoul(range + 1, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : bit;

        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *field |= (value & 1) << bit;
    }
    if (value)
        die("a value is too large for its field in the event '%s'", name);
}

/* Gives libpfm4's status. */
static int ask_libpfm(struct event_encoding *encoding, const char *name)
{
    struct event_encoding found = {0};
    char *full_name = NULL;
    pfm_perf_encode_arg_t request = {
        .attr = &found.attributes, .fstr = &full_name, .size = sizeof request};
    int status = pfm_initialize();

    if (status == PFM_SUCCESS)
        status =
            pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (status != PFM_SUCCESS)
        return status;
    found.names_pmu = strncmp(full_name, "perf", 4) != 0; /* "perf::" and "perf_raw::" */
    found.names_mode = found.attributes.exclude_user || found.attributes.exclude_kernel;
    *encoding = found;
    free(full_name);
    return status;
}

/* A term such as "cycles" or "r00c0", which names an event on any kind of core. */
static bool set_generic(struct perf_event_attr *attributes, const char *term)
{
    struct event_encoding generic = {0};

    if (ask_libpfm(&generic, term) != PFM_SUCCESS || generic.names_pmu)
        return false;
    attributes->config = generic.attributes.config;
    if (generic.attributes.type == PERF_TYPE_RAW)
        return true;
    if (pmu_core_kinds().count)
        attributes->config |= (uint64_t)attributes->type << 32;
    attributes->type = generic.attributes.type;
    return true;
}

static void set_terms(struct perf_event_attr *attributes, const char *pmu, char *terms,
                      const char *name)
{
    for (char *term; (term = strsep(&terms, ","));) {
        char *value = term, *key = strsep(&value, "="), *end = "";

        if (fnmatch("?(name|period|metric-id)", key, FNM_EXTMATCH) == 0)
            continue;

        char *format = fnmatch("config?([12])", key, FNM_EXTMATCH) == 0
                           ? xasprintf("%s:0-63", key)
                           : host_read(HOST_PMUS "/%s/format/%s", pmu, key);
        char *alias = format ? NULL : host_read(HOST_PMUS "/%s/events/%s", pmu, key);
        uint64_t number = value ? strtoull(value, &end, 0) : 1;
        bool is_set = format || alias || (!value && set_generic(attributes, key));

        if (!is_set && !value)
            is_set = (alias = perf_list_terms(key, pmu, NULL));
        if (!is_set || *end || end == value)
            die("bad term '%s' in the event '%s'; see " HOST_PMUS "/%s/format and events", key,
                name, pmu);
        if (format)
            set_term(attributes, format, number, name);
        else if (alias)
            set_terms(attributes, pmu, alias, name);
        free(format);
        free(alias);
    }
}

static void encode_for_pmu(struct event_encoding *encoding, const char *pmu, char *terms,
                           const char *name)
{
    long long type = host_read_number(-1, HOST_PMUS "/%s/type", pmu);

    if (type < 0)
        die("this machine has no PMU '%s', as in the event '%s'; see " HOST_PMUS, pmu, name);
    encoding->attributes.type = (uint32_t)type;
    encoding->names_pmu = true;
    set_terms(&encoding->attributes, pmu, terms, name);
}

/* `base` is "pmu/term,term=value/". */
static void encode_from_terms(struct event_encoding *encoding, char *base, const char *name)
{
    const char *pmu = strsep(&base, "/");
    char *terms = strsep(&base, "/");

    if (!base || *base)
        die("the event '%s' is not of the form PMU/TERM=VALUE,.../", name);
    encode_for_pmu(encoding, pmu, terms, name);
}

/* The kernel names some events itself, such as "slots"; and perf has the vendors' lists. */
static bool encode_listed(struct event_encoding *encoding, const char *base, const char *name)
{
    static const char *const core_pmus[] = {"cpu", "cpu_core", "cpu_atom"};
    char *terms = NULL, *pmu = NULL;

    for (size_t i = 0; !terms && i < COUNT_OF(core_pmus); i++)
        if ((terms = host_read(HOST_PMUS "/%s/events/%s", core_pmus[i], base)))
            pmu = xstrdup(core_pmus[i]);
    terms = terms ?: perf_list_terms(base, NULL, &pmu);
    if (!terms)
        return false;
    encode_for_pmu(encoding, pmu, terms, name);
    free(terms);
    free(pmu);
    return true;
}

static void encode_by_name(struct event_encoding *encoding, const char *base, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(software_events); i++) {
        if (strcmp(base, software_events[i].name) == 0) {
            encoding->attributes.type = PERF_TYPE_SOFTWARE;
            encoding->attributes.config = software_events[i].config;
            return;
        }
    }

    int status = ask_libpfm(encoding, base);

    if (status != PFM_SUCCESS && !encode_listed(encoding, base, name))
        die("unknown event '%s' (libpfm4: %s); 'steady time --list' has the names", name,
            pfm_strerror(status));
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

/* In a name that libpfm4 knows whole, what looks like perf's modifiers is its own: "e" is an edge,
 * and "I" or "S" a unit mask. */
static bool is_of_libpfm(struct event_encoding *encoding, const char *name)
{
    struct event_encoding whole = {0};

    if (ask_libpfm(&whole, name) != PFM_SUCCESS || !whole.names_pmu)
        return false;
    whole.names_mode |= fnmatch("*:[uk]?(:*|=*)", name, FNM_EXTMATCH) == 0;
    *encoding = whole;
    return true;
}

struct event_encoding event_encode(const char *name)
{
    struct event_encoding encoding = {0};

    if (!strchr(name, '/') && is_of_libpfm(&encoding, name))
        return encoding;

    /* A PMU that is there speaks for itself. */
    bool keeps_terms = strncmp(name, "cpu/", 4) == 0 && host_exists(HOST_PMUS "/cpu");
    char *plain = keeps_terms ? xstrdup(name) : event_without_terms(name), *base = xstrdup(plain);
    const char *modifiers = event_modifiers(plain);
    bool has_terms = strchr(plain, '/') != NULL;

    if (modifiers)
        base[modifiers - plain - !has_terms] = '\0';
    if (has_terms)
        encode_from_terms(&encoding, base, name);
    else
        encode_by_name(&encoding, base, name);
    apply_modifiers(&encoding, modifiers ? modifiers : "");
    free(base);
    free(plain);
    return encoding;
}

static void list_of_libpfm(FILE *stream, pfm_pmu_t pmu)
{
    pfm_pmu_info_t about = {.size = sizeof about};

    if (pfm_get_pmu_info(pmu, &about) != PFM_SUCCESS || !about.is_present)
        return;
    for (int index = about.first_event; index != -1; index = pfm_get_event_next(index)) {
        pfm_event_info_t event = {.size = sizeof event};

        if (pfm_get_event_info(index, PFM_OS_PERF_EVENT_EXT, &event) == PFM_SUCCESS &&
            strcmp(event.desc, "tracepoint") != 0)
            fprintf(stream, "%s\n", event.name);
    }
}

void event_names_list(FILE *stream)
{
    host_paths aliases = host_glob(HOST_PMUS "/*/events/*");

    for (size_t i = 0; i < COUNT_OF(software_events); i++)
        fprintf(stream, "%s\n", software_events[i].name);
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pfm_initialize() == PFM_SUCCESS && pmu < PFM_PMU_MAX; pmu++)
        list_of_libpfm(stream, pmu);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *pmu = aliases.items[i] + strlen(HOST_PMUS "/"), *event = basename(pmu);

        if (!strchr(event, '.')) /* or else it is an event's scale or unit */
            fprintf(stream, "%.*s/%s/\n", (int)strcspn(pmu, "/"), pmu, event);
    }
    host_paths_free(&aliases);
    perf_list_names(stream);
}
