#include "report/time/timeit.h"

#include <inttypes.h>

#include "base/macros.h"

void timeit_write(FILE *stream, const struct timeit_report *report, enum timeit_layout layout)
{
    static const char *const labels[] = {"real", "user", "sys"};
    const int64_t times_ns[] = {report->real_ns, report->user_ns, report->system_ns};

    if (layout == TIMEIT_SUMMARY)
        fprintf(stream, "exit %d\n", report->exit_status);
    if (!report->has_times)
        return;
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        double seconds = (double)times_ns[i] / NS_PER_SECOND;

        if (layout == TIMEIT_SUMMARY)
            fprintf(stream, "%-10s %.*f\n", labels[i], report->decimals, seconds);
        else if (layout == TIMEIT_POSIX)
            fprintf(stream, "%-4s %12.*f\n", labels[i], report->decimals, seconds);
        else
            fprintf(stream, "%s%12.*f %s", i ? " " : "", report->decimals, seconds, labels[i]);
    }
    if (layout == TIMEIT_SUMMARY && report->peak_bytes >= 0)
        fprintf(stream, "%-10s %" PRId64 "\n", "maxrss", report->peak_bytes);
    if (layout == TIMEIT_SUMMARY && report->more)
        fputs(report->more, stream);
    if (layout == TIMEIT_ONE_LINE && report->peak_bytes >= 0)
        fprintf(stream, " %12" PRId64 " maxrss", report->peak_bytes);
    if (layout == TIMEIT_ONE_LINE)
        fputc('\n', stream);
}
