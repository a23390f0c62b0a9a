#include "engine/machine/settings.h"

const struct engine_settings *settings;
