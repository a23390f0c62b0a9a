steady-history(1)

# NAME

steady-history - count a suite at each commit, and name those that moved it

# SYNOPSIS

*steady history* [_option_...] _old_.._new_ [_suite_]

# DESCRIPTION

Builds each commit with the suite's *setup* in a scratch copy, counts the
benchmarks, and names the commits and functions that moved them beyond their
limits. Commits that do not build are passed over. Counts are kept in the user's
cache, so a second call measures only what is missing.

# OPTIONS

The exact options of *steady*(1) apply too. An option overrides the suite.

@options history@
# EXIT STATUS

*1* if *--bisect* has nothing to find. *125* if no commit could be measured.

# SEE ALSO

*steady-check*(1), _/usr/share/doc/steady/docs/reference/history.md_
