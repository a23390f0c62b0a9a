#include "engine/machine/entropy.h"

#include <string.h>

#include "base/macros.h"
#include "engine/machine/identity.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"

enum {
    ENTROPY_STREAM = 101
};

static RUN_SHARED struct random stream;

void entropy_init(uint64_t seed)
{
    stream = random_from_seed(seed, ENTROPY_STREAM + ((uint64_t)identity_place() << 32));
}

uint64_t entropy_word(void)
{
    return random_next(&stream);
}

void entropy_fill(void *buffer, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = entropy_word();

        memcpy((char *)buffer + done, &word, MIN(sizeof word, size - done));
    }
}

struct random entropy_of_thread(int tid)
{
    return random_from_seed(settings->seed, ENTROPY_STREAM + ((uint64_t)tid << 8));
}
