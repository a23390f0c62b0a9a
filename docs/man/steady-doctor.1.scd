steady-doctor(1)

# NAME

steady-doctor - list what makes this machine's timings noisy

# SYNOPSIS

*steady doctor* [*--json*]

# DESCRIPTION

Checks the frequency governor, turbo, SMT, reserved CPUs, interrupts,
throttling, ASLR, huge pages, swap, the battery, virtualisation, steal time,
hardware counters, busy processes, and whether the working directory is in
memory. Each source of noise comes with its cost and its cure. Then it measures
the noise in a fixed loop, for half a second.

It changes nothing, needs no privileges, and exits with 0 whatever it finds.

# OPTIONS

@options doctor@
# SEE ALSO

*steady-quiet*(1), *steady-time*(1), and _/usr/share/doc/steady/docs/reference/quiet.md_.
