#include "engine/machine/outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct engine_outcome *outcome;

void caveat(enum caveat_kind kind, const char *format, ...)
{
    enum {
        MOST_OF_A_KIND = 8
    }; /* so that one kind cannot crowd out the others */
    struct engine_caveat new = {.kind = kind};
    va_list arguments;
    int of_this_kind = 0;

    va_start(arguments, format);
    vsnprintf(new.text, sizeof new.text, format, arguments);
    va_end(arguments);
    for (uint32_t i = 0; i < outcome->caveat_count; i++) {
        if (strcmp(outcome->caveats[i].text, new.text) == 0)
            return;
        of_this_kind += outcome->caveats[i].kind == kind;
    }
    if (outcome->caveat_count < ENGINE_MAX_CAVEATS && of_this_kind < MOST_OF_A_KIND) {
        outcome->caveats[outcome->caveat_count] = new;
        outcome->caveat_count++;
    }
}

static void add_to_message(const char *format, va_list arguments)
{
    size_t used = strlen(outcome->message);

    vsnprintf(outcome->message + used, sizeof outcome->message - used, format, arguments);
}

void outcome_explain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_to_message(format, arguments);
    va_end(arguments);
}

/* The supervisor looks at the outcome whenever a host process ends. */
void outcome_end(enum engine_end end, int wait_status)
{
    outcome->wait_status = wait_status;
    outcome->end = end;
    _exit(0);
}

void outcome_refuse(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_to_message(format, arguments);
    va_end(arguments);
    outcome_end(END_FAILED, 0);
}
