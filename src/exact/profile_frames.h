/* From the frames of a run's code to the functions of its profile. The copies of one function,
 * inlined or not, become one. */
#pragma once

#include "result/profile.h"
#include "symbols/objects.h"

struct profile_frame {
    bool is_known;
    uint32_t function;
    struct source_line call; /* of an inlined frame */
    uint64_t *cost;          /* likewise: all that ran in it; or null */
};

/* The caller fills in the first part. */
struct profile_frames {
    struct profile *profile;
    struct code_objects *code;
    bool with_all_lines; /* of the system's libraries too */
    bool hides_inlined;

    VECTOR(struct profile_frame) frames; /* by the code's indexes */
    struct index_map function_indexes, file_indexes;
    VECTOR(uint32_t) objects; /* of each function */
    VECTOR(const char *) files;
};

/* The index of the innermost frame there. */
uint32_t profile_frames_find(struct profile_frames *frames, struct code_place place);

/* Good until the next call. */
struct profile_frame *profile_frames_get(struct profile_frames *frames, uint32_t index);

/* Its file lasts as long as the profile. */
struct source_line profile_frames_line(struct profile_frames *frames, struct code_place place);

/* Once all functions are there: says which are the user's own, and frees what `frames` holds. */
void profile_frames_finish(struct profile_frames *frames);
