#include "engine/run/perf_maps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/place.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/probes/link.h"

/* Every run draws the same ids, so a map that the run has not changed is left from another. */
static void send_map(int32_t pid)
{
    char path[32];
    struct place place;
    struct stat status;

    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    if (place_find_quietly(&place, path) < 0 || !place.node || !S_ISREG(place_mode(&place)) ||
        place.node->modified.tv_sec < settings->epoch_s)
        return;

    long fd = place.node->contents ? scratch_open(place.node->contents->number, O_RDONLY)
                                   : openat(place.host_fd, place.host_path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && status.st_size < INT32_MAX) {
        char *message = xcalloc(1, sizeof pid + status.st_size);
        ssize_t size = read(fd, mempcpy(message, &pid, sizeof pid), status.st_size);

        link_send(MESSAGE_PERF_MAP, message, sizeof pid + MAX(size, 0));
        free(message);
    }
    close(fd);
}

void perf_maps_send(void)
{
    if (!settings->probes.profile || outcome->end != END_EXITED)
        return;
    for (const struct engine_row *row = outcome->rows; row < outcome->rows + outcome->row_count;
         row++)
        if (row->pid && row->pid == row->tid)
            send_map(row->pid);
}
