/* A caveat is something that happened in a run and weakens its result. */
#pragma once

enum caveat_kind {
#define CAVEAT_GROUP(title)
#define CAVEAT(id, name, meaning, way_out) CAVEAT_##id,
#include "protocol/caveats.def"
#undef CAVEAT_GROUP
#undef CAVEAT
    CAVEAT_KIND_COUNT
};
