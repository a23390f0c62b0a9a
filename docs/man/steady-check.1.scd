steady-check(1)

# NAME

steady-check - run a suite against its committed baseline

# SYNOPSIS

*steady check* [_option_...] [_suite_]

*steady check* [_option_...] *--merge* _shard_...

# DESCRIPTION

Counts the benchmarks of _suite_ (_steady.yaml_) under *--portable*, compares
them with the baseline seed by seed, and names the functions that changed.

```
benchmarks:
  - name: parse
    command: build/parser big.json
```

Other keys are *prepare*, *build*, *input*, *shell*, *events*, *seeds*,
*max-seeds*, *fail-above*, and the exact options of *steady*(1), such as *env*,
*function* and *only*. Beside *benchmarks*, a key holds for all of them.

# OPTIONS

The exact options of *steady*(1) apply too. An option overrides the suite.

@options check@
# EXIT STATUS

*1* if a benchmark is surely above its limit. *125* if one failed, or the suite,
baseline or shards cannot be used.

# SEE ALSO

*steady*(1), *steady-compare*(1), _/usr/share/doc/steady/docs/reference/check.md_
