#include "base/fingerprint.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/random.h"

uint64_t fingerprint_add(uint64_t fingerprint, const void *bytes, size_t length)
{
    fingerprint = random_mix(fingerprint + length + 1);
    for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
        uint64_t word = 0;

        memcpy(&word, (const char *)bytes + done, MIN(sizeof word, length - done));
        fingerprint = random_mix(fingerprint ^ word) + 1;
    }
    return fingerprint;
}

uint64_t fingerprint_add_text(uint64_t fingerprint, const char *text)
{
    return fingerprint_add(fingerprint, text, strlen(text));
}

uint64_t fingerprint_bulk(const void *bytes, size_t length)
{
    enum {
        LANES = 4
    };
    uint64_t lanes[LANES] = {0}, word;
    const char *next = bytes;

    for (; length >= sizeof lanes; length -= sizeof lanes) {
#pragma GCC unroll 4
        for (int i = 0; i < LANES; i++, next += sizeof word) {
            memcpy(&word, next, sizeof word);
            word = (lanes[i] + word + 1) * 0x9e3779b97f4a7c15;
            lanes[i] = word ^ word >> 29;
        }
    }
    return fingerprint_add(fingerprint_add(0, lanes, sizeof lanes), next, length);
}

bool fingerprint_file(const char *path, uint64_t *fingerprint)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    char chunk[65536];

    if (!file)
        return false;
    *fingerprint = 0;
    while (!feof(file) && !ferror(file))
        *fingerprint = fingerprint_add(*fingerprint, chunk, fread(chunk, 1, sizeof chunk, file));

    bool complete = !ferror(file);

    fclose(file);
    return complete;
}

uint64_t fingerprint_file_sample(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char chunk[65536];

    if (fd < 0)
        return 0;

    off_t size = lseek(fd, 0, SEEK_END),
          stride = MAX((off_t)sizeof chunk, size / (FINGERPRINT_WHOLE_BYTES / (off_t)sizeof chunk));
    uint64_t fingerprint = random_mix(size);

    for (off_t at = 0; at < size; at += stride) {
        ssize_t length = pread(fd, chunk, sizeof chunk, at);

        fingerprint = random_mix(fingerprint ^ fingerprint_bulk(chunk, MAX(length, 0)));
    }
    close(fd);
    return fingerprint;
}

uint64_t fingerprint_version(const struct stat *status)
{
    const uint64_t parts[] = {status->st_dev, status->st_ino, status->st_size,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec};

    return fingerprint_add(0, parts, sizeof parts);
}
