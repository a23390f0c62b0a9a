steady-check(1)

# NAME

steady-check - run a suite against a revision or a baseline

# SYNOPSIS

*steady check* [_option_...] [_suite_]

*steady check* [_option_...] *--merge* _shard_...

# DESCRIPTION

Counts the benchmarks of _suite_ (_steady.yaml_) under *--portable*, compares
them seed by seed with the baseline or the revision that *--against* names, and
names the functions and lines where the change begins.

```
setup: make
benchmarks:
  - name: parse
    command: build/parser big.json
```

Other keys are *matrix*, *metrics*, *higher-is-better*, *strict*, *allow*,
*native-fail-above*, *prepare*, *build*, *input*, *shell*, *events*, *seeds*,
*max-seeds*, *fail-above*, and the exact options of *steady*(1), such as *env*,
*function* and *only*. Beside *benchmarks*, a key holds for all of them.

# OPTIONS

The exact options of *steady*(1) apply too. An option overrides the suite.

@options check@
# EXIT STATUS

*0* if every benchmark is the same work as before, and is shown to be within its
limit. *1* if one is surely above it. *2* if one is undecided: see *--allow*.
*125* if one failed, or the suite,
baseline or shards cannot be used.

# SEE ALSO

*steady*(1), *steady-compare*(1), *steady-history*(1), _/usr/share/doc/steady/docs/reference/check.md_
