/* Every way in which code that has run can be replaced. */
#include "bare.h"

enum {
    ROUNDS = 12
};

static void protect(uint8_t *page, int protection)
{
    EXPECT(CALL(mprotect, (long)page, PAGE, protection) == 0);
}

static long new_file(void)
{
    long fd = CALL(memfd_create, (long)"code");

    EXPECT(fd >= 0 && CALL(ftruncate, fd, PAGE) == 0);
    return fd;
}

static void write_to_file(long fd, int value)
{
    uint8_t code[CONSTANT_FUNCTION_BYTES];

    write_constant_function(code, value);
    EXPECT(CALL(pwrite64, fd, (long)code, sizeof code, 0) == sizeof code);
}

static void by_flipping_protection(void)
{
    uint8_t *code = map(NULL, PAGE, PROT_NONE, MAP_PRIVATE, -1);

    for (int i = 0; i < ROUNDS; i++) {
        protect(code, PROT_READ | PROT_WRITE);
        write_constant_function(code, i);
        protect(code, i % 2 ? PROT_READ | PROT_EXEC : PROT_EXEC);
        EXPECT(call_code(code) == i);
    }
}

/* The caller, in a page that never changes, reaches the function by a direct jump. */
static void in_a_writable_page(void)
{
    uint8_t *caller = map(NULL, 3 * PAGE, PROT_ALL, MAP_PRIVATE, -1);
    uint8_t *code = caller + 2 * PAGE - 3; /* across two pages */
    int32_t distance = (int32_t)(code - (caller + 5));

    caller[0] = 0xe9;
    memcpy(caller + 1, &distance, sizeof distance);
    protect(caller, PROT_READ | PROT_EXEC);
    for (int i = 0; i < 4 * ROUNDS; i++) {
        write_constant_function(code, i);
        EXPECT(call_code(caller) == i);
        code[4] = 1; /* in the second page only */
        EXPECT(call_code(caller) == i + (1 << 24));
    }
}

static void through_a_second_mapping(bool writer_first)
{
    long fd = new_file();
    uint8_t *data = writer_first ? map(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd) : NULL;
    uint8_t *code = map(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd);

    write_to_file(fd, -1);
    EXPECT(call_code(code) == -1);
    if (!data)
        data = map(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd);
    for (int i = 0; i < ROUNDS; i++) {
        write_constant_function(data, i);
        EXPECT(call_code(code) == i);
    }
}

static void by_writing_the_file(void)
{
    long fd = new_file();
    const uint8_t *code = map(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd);

    for (int i = 0; i < ROUNDS; i++) {
        write_to_file(fd, i);
        EXPECT(call_code(code) == i);
    }
}

static void by_reading_into_it(void)
{
    uint8_t *code = map(NULL, PAGE, PROT_ALL, MAP_PRIVATE, -1), next[CONSTANT_FUNCTION_BYTES];
    long fd = new_file();
    int ends[2] = {0};

    EXPECT(CALL(pipe, (long)ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        write_to_file(fd, i);
        EXPECT(CALL(pread64, fd, (long)code, sizeof next, 0) == sizeof next);
        EXPECT(call_code(code) == i);
        write_constant_function(next, -i - 1);
        EXPECT(CALL(write, ends[1], (long)next, sizeof next) == sizeof next);
        EXPECT(CALL(read, ends[0], (long)code, sizeof next) == sizeof next);
        EXPECT(call_code(code) == -i - 1);
    }
}

static void by_replacing_the_mapping(void)
{
    uint8_t *code = map(NULL, PAGE, PROT_ALL, MAP_PRIVATE, -1);

    for (int i = 0; i < ROUNDS; i++) {
        long fd = new_file();
        uint8_t *other = map(NULL, PAGE, PROT_ALL, MAP_PRIVATE, -1);

        write_to_file(fd, i);
        if (i % 2)
            EXPECT(CALL(munmap, (long)code, PAGE) == 0);
        map(code, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd);
        EXPECT(call_code(code) == i);

        write_constant_function(other, 100 + i);
        EXPECT(call_code(other) == 100 + i);
        EXPECT(CALL(mremap, (long)other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, (long)code) ==
               (long)code);
        EXPECT(call_code(code) == 100 + i);
        write_constant_function(code, 200 + i);
        EXPECT(call_code(code) == 200 + i);
    }
}

static void by_dropping_a_private_copy(void)
{
    long fd = new_file();
    uint8_t *code = map(NULL, PAGE, PROT_ALL, MAP_PRIVATE, fd);

    write_to_file(fd, 1);
    write_constant_function(code, 2);
    EXPECT(call_code(code) == 2);
    EXPECT(CALL(madvise, (long)code, PAGE, MADV_DONTNEED) == 0);
    EXPECT(call_code(code) == 1);
}

static void from_another_process(void)
{
    uint8_t *shared = map(NULL, PAGE, PROT_ALL, MAP_SHARED, -1);
    uint8_t *own = map(NULL, PAGE, PROT_ALL, MAP_PRIVATE, -1);

    write_constant_function(shared, 0);
    write_constant_function(own, 0);
    for (int i = 1; i <= 3; i++) {
        protect(shared, PROT_READ | PROT_EXEC);
        EXPECT(call_code(shared) == i - 1 && call_code(own) == 0);

        long child = CALL(fork, 0);

        if (child == 0) {
            protect(shared, PROT_ALL);
            write_constant_function(shared, i);
            write_constant_function(own, i);
            CALL(exit, call_code(shared) != i || call_code(own) != i);
        }
        EXPECT(wait_for(child) == 0);
        EXPECT(call_code(shared) == i && call_code(own) == 0);
    }
}

int main(void)
{
    by_flipping_protection();
    in_a_writable_page();
    through_a_second_mapping(true);
    through_a_second_mapping(false);
    by_writing_the_file();
    by_reading_into_it();
    by_replacing_the_mapping();
    by_dropping_a_private_copy();
    from_another_process();
    return 0;
}
