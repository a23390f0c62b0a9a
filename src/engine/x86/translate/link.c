#include "engine/x86/translate/link.h"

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
    const struct entry *entry = entries_find(&unit->entries, exit->target);
    struct builder b = builder_open(unit->arena, exit->lag);

    if (entry && entry->lag == exit->lag && exit->kind == EXIT_BRANCH) {
        patch_32(patch, entry_code(entry));
    } else {
        patch_32(patch, b.out.at);
        if (exit->kind == EXIT_UNCHECKED_BRANCH)
            builder_check_budget(&b, exit->target, 0);
        builder_close(&b);
        if (entry && !translate_short_tail(unit, exit->target, exit->lag)) {
            emit_goto_entry(&b, entry);
            builder_close(&b);
        }
    }
    return find_or_translate(unit, exit->target, exit->lag);
}

static struct entry *link_jump(struct unit *unit, const struct exit *exit, uint8_t *patch)
{
    /* If the jump is the last thing made, a new target takes its place. */
    if (patch + JUMP_BYTES + LONGEST_CHARGE_BYTES == unit->arena->code &&
        !entries_find(&unit->entries, exit->target)) {
        unit->arena->code = patch;
        return translate_superblock(unit, exit->target, exit->lag);
    }

    struct entry *entry = find_or_translate(unit, exit->target, exit->lag);
    struct builder b = builder_open(unit->arena, exit->lag);
    b.out.at = patch;
    emit_goto_entry(&b, entry);
    return entry;
}

struct entry *link_exit(struct unit *unit, const struct exit *exit)
{
    uint8_t *patch = cache_pointer(exit->patch);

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
    unit_publish_return(unit, address, entry, b.out.at);
    emit_landing(&b.out, address);
    emit_goto_entry(&b, entry);
    builder_close(&b);
    return entry;
}
