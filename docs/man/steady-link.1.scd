steady-link(1)

# NAME

steady-link - link a program with a seeded function order

# SYNOPSIS

*steady link* [*--seed* _n_] *--* _compiler_ [_argument_...]

# DESCRIPTION

Runs a compiler or linker so that the seed (0) picks the order of functions and
variables, with lld or mold. With another linker it picks the order of the object
files. When the command compiles, it gets *-ffunction-sections* and
*-fdata-sections*. The exit status is the command's.

# OPTIONS

@options link@
# EXAMPLE

```
steady compare -e estimated-cycles old/program new/program --build \\
    'for d in old new; do
        make -B -C $d CC="steady link --seed {seed} -- cc -fuse-ld=lld"
    done'
```

# SEE ALSO

*steady*(1), *steady-compare*(1)
