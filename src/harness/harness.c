#include "harness/harness.h"

#include <elf.h>
#include <fcntl.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command_line.h"
#include "base/macros.h"
#include "base/parse.h"
#include "base/path.h"

static const struct harness *const harnesses[] = {
#define HARNESS(name) &name##_harness,
#include "harness/harnesses.def"
};

const struct harness *harness_named(const char *option, const char *name)
{
    const char *names[COUNT_OF(harnesses) + 2] = {HARNESS_AUTO};

    for (size_t i = 0; i < COUNT_OF(harnesses); i++)
        names[i + 1] = harnesses[i]->name;

    int choice = option_choice(option, name, names);

    return choice ? harnesses[choice - 1] : NULL;
}

static const struct harness *harness_in_bytes(const char *bytes, size_t size)
{
    for (size_t i = 0; memcmp(bytes, ELFMAG, SELFMAG) == 0 && i < COUNT_OF(harnesses); i++) {
        const char *const *texts = harnesses[i]->texts_in_program;

        for (size_t j = 0; j < COUNT_OF(harnesses[i]->texts_in_program) && texts[j]; j++)
            if (memmem(bytes, size, texts[j], strlen(texts[j])))
                return harnesses[i];
    }
    return NULL;
}

static const struct harness *harness_in_program(const char *word, const char *directory)
{
    char *found = path_search(word), *path = found ? path_resolve(directory, found) : NULL;
    const struct harness *harness = NULL;
    struct stat status;

    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & 0111 &&
        status.st_size >= SELFMAG) {
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        char *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        if (bytes != MAP_FAILED) {
            harness = harness_in_bytes(bytes, status.st_size);
            munmap(bytes, status.st_size);
        }
        close(fd);
    }
    free(path);
    free(found);
    return harness;
}

/* Any word may be the program, as after `env` or `cd build &&`. */
const struct harness *harness_of_command(char *const *words, const char *directory)
{
    const struct harness *harness = NULL;
    char *place = path_resolve(".", directory ?: ".");

    for (size_t i = 0; !harness && i < COUNT_OF(harnesses); i++)
        if (harnesses[i]->is_called_by && harnesses[i]->is_called_by(words))
            harness = harnesses[i];
    for (char *const *word = words; !harness && *word; word++) {
        if (word == words || strcmp(word[-1], "cd") != 0) {
            harness = harness_in_program(*word, place);
            continue;
        }

        char *name = xasprintf("%.*s", (int)strcspn(*word, ";&"), *word), *old = place;

        place = path_resolve(old, name);
        free(old);
        free(name);
    }
    free(place);
    return harness;
}

const struct harness *harness_of_output(const char *text)
{
    static regex_t patterns[COUNT_OF(harnesses)];
    static size_t compiled;

    for (; compiled < COUNT_OF(harnesses); compiled++) {
        int error = regcomp(&patterns[compiled], harnesses[compiled]->output_pattern,
                            REG_EXTENDED | REG_NEWLINE | REG_NOSUB);

        CHECK(!error, "the pattern of %s is wrong", harnesses[compiled]->name);
    }
    for (size_t i = 0; i < COUNT_OF(harnesses); i++)
        if (regexec(&patterns[i], text, 0, NULL, 0) == 0)
            return harnesses[i];
    return NULL;
}
