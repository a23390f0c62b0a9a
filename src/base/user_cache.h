/* steady's place in the user's cache. */
#pragma once

/* The directory of that name there, which this makes; allocated. */
char *user_cache_directory(const char *name);
