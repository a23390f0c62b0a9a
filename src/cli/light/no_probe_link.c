/* Takes the place of exact/probe_link.c, and so keeps its libraries out of an executable that never
 * asks for a function, a profile or a trace. */
#include "exact/probe_link.h"

struct probe_link *probe_link_open(const char *function, struct trace_writer *trace)
{
    (void)function;
    (void)trace;
    check_failed(__FILE__, __LINE__, "this executable cannot read symbols");
}

void probe_link_finish(struct probe_link *link)
{
    (void)link;
}

void probe_link_free(struct probe_link *link)
{
    (void)link;
}
