/* Seeded random calls on pipes and Unix streams. Each answer is printed, to be compared with
 * Linux's.
 */
#include "channels.h"

enum {
    TRIALS = 300,
    CALLS = 12
};

static uint64_t state;
static char buffer[70000];

static unsigned random_below(unsigned limit)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

/* A socket gets only the small sizes: how much it holds is a setting of the host's. */
static long random_call(int *fd, bool is_pipe)
{
    static const size_t sizes[] = {0, 1, 5, 100, 3000, 4096, 9000, sizeof buffer};
    size_t size = sizes[random_below(is_pipe ? 8 : 4)];
    int closed = *fd;

    switch (random_below(10)) {
    case 0:
        *fd = -1;
        return close(closed);
    case 1:
        return shutdown(*fd, random_below(3));
    case 2:
        return recv(*fd, buffer, size, MSG_PEEK);
    case 3:
        return unread_bytes(*fd);
    case 4:
    case 5:
        return read(*fd, buffer, size);
    default:
        return write(*fd, buffer, size);
    }
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    for (int trial = 0; trial < TRIALS; trial++) {
        bool is_pipe = trial % 2;
        int ends[2];

        EXPECT((is_pipe ? pipe2(ends, O_NONBLOCK)
                        : socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends)) == 0);
        for (int call = 0; call < CALLS; call++) {
            int *fd = &ends[random_below(2)];
            long result = *fd < 0 ? 0 : random_call(fd, is_pipe);

            printf("%ld", result < 0 ? -errno : result);
            printf(":%x:%x ", events_now(ends[0]), events_now(ends[1]));
        }
        putchar('\n');
        close(ends[0]);
        close(ends[1]);
    }
    return 0;
}
