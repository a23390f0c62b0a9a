/* Fatal errors and warnings. Each message is one write, since the measured program shares stderr.
 */
#pragma once

#include <stddef.h>

enum exit_status {
    EXIT_TIMED_OUT = 124,
    EXIT_CANNOT_MEASURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Prints "steady: MESSAGE". */
void warn_user(const char *format, ...) PRINTF_LIKE(1);

/* Until it is called with null, messages start "steady: PLACE: ". `place` must last until then. */
void error_set_place(const char *place);

/* Trouble that the user can fix. These exit with EXIT_CANNOT_MEASURE unless given a status. */
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die_errno(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die_with_status(int status, const char *format, ...) PRINTF_LIKE(2);

/* Our own bug. Checked in release builds too. */
#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (__builtin_expect(!(condition), 0))                                                     \
            check_failed(__FILE__, __LINE__, __VA_ARGS__);                                         \
    } while (0)

_Noreturn void check_failed(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
