steady-caveats(7)

# NAME

steady-caveats - what can weaken a result, and the way out

# DESCRIPTION

A caveat is something that happened in a run and weakens its result. A report
prints each one, and a saved result lists it with a *kind* that never changes.

# KINDS

@caveats@
# SEE ALSO

*steady*(1)
