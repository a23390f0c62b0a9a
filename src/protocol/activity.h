/* Where a thread's time can go. */
#pragma once

/* ACTIVITY(name, key in JSON, label) */
#define ACTIVITIES(ACTIVITY)                                                                       \
    ACTIVITY(RUNNING, "running", "running")                                                        \
    ACTIVITY(SPINNING, "spinning", "spinning")                                                     \
    ACTIVITY(CORE_WAIT, "core", "waiting for a core")                                              \
    ACTIVITY(LOCK_WAIT, "lock", "waiting for a lock")                                              \
    ACTIVITY(IO_WAIT, "io", "waiting for I/O")                                                     \
    ACTIVITY(CHILD_WAIT, "child", "waiting for a child")                                           \
    ACTIVITY(ASLEEP, "asleep", "asleep")

#define ACTIVITY_ENUMERATOR(name, key, label) ACTIVITY_##name,
#define ACTIVITY_KEY(name, key, label) key,
#define ACTIVITY_LABEL(name, key, label) label,

enum activity {
    ACTIVITIES(ACTIVITY_ENUMERATOR) ACTIVITY_COUNT
};

static inline const char *activity_key(enum activity activity)
{
    return (const char *[]){ACTIVITIES(ACTIVITY_KEY)}[activity];
}

static inline const char *activity_label(enum activity activity)
{
    return (const char *[]){ACTIVITIES(ACTIVITY_LABEL)}[activity];
}
