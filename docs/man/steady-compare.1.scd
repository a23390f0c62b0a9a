steady-compare(1)

# NAME

steady-compare - say whether one command is slower than another

# SYNOPSIS

*steady compare* [_option_...] '_command A_' '_command B_'

*steady compare* [_option_...] _a.json_ _b.json_

# DESCRIPTION

Measures both commands over the same seeds, adding more until the answer is
clear, and gives the change with a 95% interval and a verdict: slower, faster, no
difference within a stated bound, or unclear. It names the inputs that differ
and, for exact counts, the functions and lines where the change begins.

An operand that ends in _.json_ or _.yaml_, or is a file that cannot be executed, is a
result saved by *steady stat* or *steady time*, or a baseline.

# OPTIONS

The exact options of *steady*(1) apply too; with *--native*, only *--seed* and
*--timeout*.

@options compare@
# EXIT STATUS

*1* if B is surely above the limit, and *2* if it is not shown to be within it.
*125* if a command or hook failed, *124* if
one timed out, and *126* or *127* if one cannot be run.

# SEE ALSO

*steady*(1), *steady-check*(1), _/usr/share/doc/steady/docs/reference/compare.md_
