#include "host/doctor.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/checks.h"

#define ADD_FINDING(findings, format, ...)                                                         \
    do {                                                                                           \
        char found[1024];                                                                          \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(found, sizeof found, format, arguments);                                         \
        va_end(arguments);                                                                         \
        VECTOR_PUSH(&(findings)->list, (struct finding){.found = xstrdup(found), __VA_ARGS__});    \
    } while (0)

void finding_quiet(struct findings *findings, const char *topic, const char *format, ...)
{
    ADD_FINDING(findings, format, .topic = topic, .state = FINDING_QUIET);
}

void finding_unknown(struct findings *findings, const char *topic, const char *format, ...)
{
    ADD_FINDING(findings, format, .topic = topic, .state = FINDING_UNKNOWN);
}

void finding_noisy(struct findings *findings, const char *topic, const char *cost, const char *cure,
                   const char *format, ...)
{
    ADD_FINDING(findings, format, .topic = topic, .state = FINDING_NOISY, .cost = cost,
                .cure = xstrdup(cure));
}

struct findings doctor_examine(void)
{
    struct findings findings = {0};

    check_cpu_settings(&findings);
    check_system_settings(&findings);
    check_activity(&findings);
    return findings;
}

void doctor_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++) {
        free(findings->list.items[i].found);
        free(findings->list.items[i].cure);
    }
    free(findings->list.items);
}
