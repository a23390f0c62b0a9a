#include "engine/linux/table.h"

#include <errno.h>

#include "base/macros.h"
#include "engine/linux/numbers.h"

#define TYPED_ARGUMENT(kind, index) (argument_##kind) arguments[index]
#define TYPED_ARGUMENTS(...) FOR_KINDS(TYPED_ARGUMENT, , __VA_ARGS__)
#define KIND_NAME(kind, index) ARGUMENT_##kind
#define KIND_NAMES(...) FOR_KINDS(KIND_NAME, ARGUMENT_NONE, __VA_ARGS__)

#define FAMILY(title)
#define HOST EMULATED
#define EMULATED(name, kinds, ...)                                                                 \
    static long call_##name(const uint64_t *arguments)                                             \
    {                                                                                              \
        (void)arguments;                                                                           \
        return sys_##name(TYPED_ARGUMENTS kinds);                                                  \
    }
#define REFUSED(name, error, note)
#define UNSUPPORTED(name, note)
#include "engine/linux/syscalls.def"
#undef EMULATED
#undef REFUSED
#undef UNSUPPORTED

static const struct syscall_row ROWS[] = {
#define EMULATED(name, list, note, ...)                                                            \
    [__NR_##name] = {#name, call_##name, .kinds = {KIND_NAMES list},                               \
                     __VA_OPT__(.trait = CALL_##__VA_ARGS__)},
#define REFUSED(name, number, note) [__NR_##name] = {#name, .error = number},
#define UNSUPPORTED(name, note) [__NR_##name] = {#name, .refusal = note},
#include "engine/linux/syscalls.def"
};

const struct syscall_row *syscall_row(int number)
{
    return (size_t)number < COUNT_OF(ROWS) && ROWS[number].name ? &ROWS[number] : NULL;
}
