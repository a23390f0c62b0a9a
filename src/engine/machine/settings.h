/* What the front end asked for. It is fixed before the run starts. */
#pragma once

#include "protocol/engine.h"

extern const struct engine_settings *settings;
