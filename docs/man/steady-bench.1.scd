steady-bench(1)

# NAME

steady-bench - give each benchmark of a harness a figure that repeats

# SYNOPSIS

*steady bench* [_option_...] *--* _program_ [_argument_...]

*steady bench* [_option_...] '_command line_'

# DESCRIPTION

Runs the benchmarks of Google Benchmark, Go, criterion, Catch2,
pytest-benchmark, vitest or CodSpeed's plug-ins as they are, on the virtual
clock. It lists each one's time per iteration, or judges that against a baseline
or a git revision.

# OPTIONS

The exact options of *steady*(1) apply too.

@options bench@
# EXIT STATUS

As for *steady-check*(1).

# SEE ALSO

*steady-check*(1), _/usr/share/doc/steady/docs/reference/harnesses.md_
