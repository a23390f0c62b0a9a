#include "engine/x86/translate/link.h"

#include "engine/code/gate.h"
#include "engine/x86/translate/calls.h"
#include "engine/x86/translate/translate.h"

static struct entry *find_or_translate(struct unit *unit, guest_addr address, int32_t lag)
{
    struct entry *entry = entries_find(&unit->entries, address);

    return entry ? entry : translate_superblock(unit, address, lag);
}

struct entry *link_nothing(struct unit *unit, guest_addr address)
{
    return find_or_translate(unit, address, 0);
}

static struct entry *translate_function(struct unit *unit, guest_addr address)
{
    struct builder b = builder_open(unit->arena, 0);

    if (unit->pairs_returns)
        emit_prologue(&b.out);
    builder_close(&b);

    struct entry *entry = translate_superblock(unit, address, 0);
    entry->has_prologue = unit->pairs_returns;
    return entry;
}

static struct entry *link_call(struct unit *unit, const struct exit *exit, uint8_t *patch)
{
    struct entry *entry = entries_find(&unit->entries, exit->target);

    if (!entry || !entry->has_prologue)
        entry = translate_function(unit, exit->target);
    patch_32(patch, entry_code(entry) - PROLOGUE_BYTES);
    return entry;
}

static struct entry *link_branch(struct unit *unit, const struct exit *exit, uint8_t *patch)
{
    struct entry *entry = entries_find(&unit->entries, exit->target);
    struct builder b = builder_open(unit->arena, exit->lag);
    const uint8_t *way = b.out.at;

    if (entry && entry->lag == exit->lag && exit->kind == EXIT_BRANCH) {
        patch_32(patch, entry_code(entry));
        return entry;
    }
    if (exit->kind == EXIT_UNCHECKED_BRANCH)
        builder_check_budget(&b, exit->target, 0);
    builder_close(&b);
    if (entry && !translate_short_tail(unit, exit->target, exit->lag)) {
        emit_goto_entry(&b, entry);
        builder_close(&b);
    }
    entry = find_or_translate(unit, exit->target, exit->lag);
    patch_32(patch, way);
    return entry;
}

/* The old jump lies within the first word, so that goes last. */
static void replace_jump(uint8_t *patch, int32_t lag, const struct entry *entry)
{
    uint8_t code[JUMP_BYTES + LONGEST_CHARGE_BYTES] = {0};
    struct builder b = {.out = {.at = code}, .lag = lag};

    builder_set_lag(&b, entry->lag);
    emit_jump(&b.out, entry_code(entry) + ((uintptr_t)code - (uintptr_t)patch));
    memcpy(patch + sizeof(uint64_t), code + sizeof(uint64_t), sizeof code - sizeof(uint64_t));
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(patch, code, sizeof(uint64_t));
}

static struct entry *link_jump(struct unit *unit, const struct exit *exit, uint8_t *patch)
{
    /* If the jump is the last thing made, a new target takes its place. */
    if (patch + JUMP_BYTES + LONGEST_CHARGE_BYTES == unit->arena->code && !gate_has_company() &&
        !entries_find(&unit->entries, exit->target)) {
        unit->arena->code = patch;
        return translate_superblock(unit, exit->target, exit->lag);
    }

    struct entry *entry = find_or_translate(unit, exit->target, exit->lag);
    replace_jump(patch, exit->lag, entry);
    return entry;
}

struct entry *link_exit(struct unit *unit, struct exit *exit)
{
    uint8_t *patch = (uint8_t *)exit + exit->patch;

    if (exit->is_linked)
        return link_nothing(unit, exit->target);
    exit->is_linked = true;
    if (exit->kind == EXIT_BRANCH || exit->kind == EXIT_UNCHECKED_BRANCH)
        return link_branch(unit, exit, patch);
    return exit->kind == EXIT_CALL ? link_call(unit, exit, patch) : link_jump(unit, exit, patch);
}

struct entry *link_indirect(struct unit *unit, guest_addr address)
{
    struct entry *entry = entries_find(&unit->entries, address);

    if (!entry || entry->lag != 0)
        entry = translate_function(unit, address);
    unit_publish(unit, address, entry);
    return entry;
}

struct entry *link_return(struct unit *unit, guest_addr address)
{
    struct entry *entry = link_nothing(unit, address);
    struct builder b = builder_open(unit->arena, 0);

    if (entry->call_bytes) {
        unit_publish_return(unit, address, entry, entry_code(entry) - landing_bytes(address));
        return entry;
    }

    const uint8_t *landing = b.out.at;
    emit_landing(&b.out, address);
    emit_goto_entry(&b, entry);
    builder_close(&b);
    unit_publish_return(unit, address, entry, landing);
    return entry;
}
