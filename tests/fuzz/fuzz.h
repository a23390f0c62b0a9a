/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* A descriptor of a file that holds just these bytes, until the next call. */
static inline int fuzz_file(const uint8_t *bytes, size_t length)
{
    static int fd;

    fd = fd ?: memfd_create("input", 0);
    CHECK(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, length, 0) == (ssize_t)length,
          "no input file");
    return fd;
}

/* A stream that takes any output. */
static inline FILE *fuzz_sink(void)
{
    static FILE *sink;

    return sink = sink ?: fopen("/dev/null", "we");
}
