#include "engine/code/dialect.h"

#include "base/fingerprint.h"
#include "engine/x86/decode/classify.h"
#include "engine/x86/instrument/instrument.h"
#include "engine/x86/state/cpuid.h"
#include "engine/x86/state/machine.h"

/* Code that logs refers to the probes' tables, which each run fills in its own order. */
uint64_t dialect_now(void)
{
    const uint64_t facts[] = {machine.model, cpuid_host_signature, instrument_watch};

    return instrument_watch & ~WATCH_COPIES || classify_has_accepted_any()
               ? 0
               : fingerprint_add(0, facts, sizeof facts);
}
