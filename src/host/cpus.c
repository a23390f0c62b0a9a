#include "host/cpus.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/files.h"

int cpus_next(const cpu_set_t *cpus, int from)
{
    while (from < CPU_SETSIZE && !CPU_ISSET(from, cpus))
        from++;
    return from;
}

static bool parse_cpu(const char **text, unsigned long *cpu)
{
    if (!isdigit((unsigned char)**text))
        return false;
    *cpu = strtoul(*text, (char **)text, 10);
    return *cpu < CPU_SETSIZE;
}

bool cpus_parse_list(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    while (*text) {
        unsigned long first = 0, last = 0;

        if (!parse_cpu(&text, &first))
            return false;
        last = first;
        if (*text == '-' && (text++, !parse_cpu(&text, &last) || last < first))
            return false;
        for (; first <= last; first++)
            CPU_SET(first, cpus);
        if (*text && (*text++ != ',' || !*text))
            return false;
    }
    return true;
}

char *cpus_format_list(const cpu_set_t *cpus)
{
    char *text = xcalloc(CPU_SETSIZE, sizeof "1023,"), *end = text;

    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int first = cpu;

        if (!CPU_ISSET(cpu, cpus))
            continue;
        while (CPU_ISSET(cpu + 1, cpus))
            cpu++;
        end += sprintf(end, "%s%d", end == text ? "" : ",", first);
        if (cpu > first)
            end += sprintf(end, "-%d", cpu);
    }
    return text;
}

bool cpus_parse_mask(const char *text, cpu_set_t *cpus)
{
    size_t cpu = 0;

    CPU_ZERO(cpus);
    if (!*text || text[strspn(text, "0123456789abcdef,")])
        return false;
    for (size_t i = strlen(text); i-- > 0;) {
        if (text[i] == ',')
            continue;

        int digit = isdigit((unsigned char)text[i]) ? text[i] - '0' : text[i] - 'a' + 10;

        for (int bit = 0; bit < 4; bit++, cpu++)
            if (digit >> bit & 1)
                CPU_SET(cpu, cpus);
    }
    return true;
}

char *cpus_format_mask(const cpu_set_t *cpus)
{
    char *text = xcalloc(CPU_SETSIZE / 32, sizeof ",ffffffff"), *end = text;

    for (int base = CPU_SETSIZE - 32; base >= 0; base -= 32) {
        unsigned group = 0;

        for (int bit = 0; bit < 32; bit++)
            group |= (unsigned)(CPU_ISSET(base + bit, cpus) != 0) << bit;
        if (end != text)
            end += sprintf(end, ",%08x", group);
        else if (group || base == 0)
            end += sprintf(end, "%x", group);
    }
    return text;
}

cpu_set_t cpus_read_list(const char *path)
{
    char *text = host_read("%s", path);
    cpu_set_t cpus;

    if (!text || !cpus_parse_list(text, &cpus))
        CPU_ZERO(&cpus);
    free(text);
    return cpus;
}

cpu_set_t cpus_of_core(int cpu)
{
    char *path = xasprintf(HOST_CPUS "/cpu%d/topology/thread_siblings_list", cpu);
    cpu_set_t core = cpus_read_list(path);

    free(path);
    CPU_SET(cpu, &core);
    return core;
}

cpu_set_t cpus_without(const cpu_set_t *cpus, const cpu_set_t *removed)
{
    cpu_set_t rest;

    CPU_XOR(&rest, cpus, removed);
    CPU_AND(&rest, &rest, cpus);
    return rest;
}

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;

    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

struct cpu_identity cpus_identify(void)
{
    char *info = host_read("/proc/cpuinfo");
    char *vendor = host_field(info, "vendor_id"), *flags = host_field(info, "flags");
    char *family = host_field(info, "cpu family"), *model = host_field(info, "model");
    char *name = host_field(info, "model name");
    struct cpu_identity identity = {
        .is_intel = vendor && strcmp(vendor, "GenuineIntel") == 0,
        .is_amd = vendor && strcmp(vendor, "AuthenticAMD") == 0,
        .is_virtual = flags && strstr(flags, " hypervisor"),
        .family = family ? atoi(family) : -1,
        .model = model ? atoi(model) : -1,
    };

    snprintf(identity.name, sizeof identity.name, "%s", name ? name : "unknown CPU");
    free(info);
    free(vendor);
    free(flags);
    free(family);
    free(model);
    free(name);
    return identity;
}
