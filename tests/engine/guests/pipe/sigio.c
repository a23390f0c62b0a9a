/* O_ASYNC signals a file's owner when it can be read, and not for its own writes being read. */
#include <sys/eventfd.h>

#include "channels.h"

int main(void)
{
    int ends[2], pair[2];
    siginfo_t info;

    hold_signal(SIGIO);
    hold_signal(SIGRTMIN);
    EXPECT(pipe(ends) == 0 && fcntl(ends[0], F_GETOWN) == 0);
    EXPECT(fcntl(ends[0], F_SETOWN, getpid()) == 0 && fcntl(ends[0], F_GETOWN) == getpid());
    EXPECT(sends(ends[1], "a") && !signal_arrived(SIGIO, 0, NULL));
    EXPECT(fcntl(ends[0], F_SETFL, O_ASYNC) == 0 && (fcntl(ends[0], F_GETFL) & O_ASYNC));
    EXPECT(sends(ends[1], "b") && signal_arrived(SIGIO, 0, &info) && info.si_code == SI_KERNEL);
    EXPECT(fcntl(ends[0], F_SETSIG, SIGRTMIN) == 0 && sends(ends[1], "c"));
    EXPECT(signal_arrived(SIGRTMIN, 0, &info) && info.si_fd == ends[0] && info.si_code == POLL_IN);

    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    EXPECT(ioctl(pair[0], FIOASYNC, &(int){1}) == 0 && fcntl(pair[0], F_SETOWN, getpid()) == 0);
    EXPECT(sends(pair[0], "out") && receives(pair[1], "out") && !signal_arrived(SIGIO, 0, NULL));
    EXPECT(sends(pair[1], "in") && signal_arrived(SIGIO, 0, NULL));
    EXPECT(close(pair[1]) == 0 && signal_arrived(SIGIO, 0, NULL));

    /* An eventfd and its kin ignore the flag. */
    int counter = eventfd(0, 0);
    EXPECT(fcntl(counter, F_SETOWN, getpid()) == 0 && fcntl(counter, F_SETFL, O_ASYNC) == 0);
    EXPECT(eventfd_write(counter, 1) == 0 && !signal_arrived(SIGIO, 0, NULL));
    EXPECT(!(fcntl(counter, F_GETFL) & O_ASYNC));
    return 0;
}
