#include "engine/probes/span.h"

#include <stdlib.h>
#include <string.h>

static bool lane_is_active(const struct lanes *lanes, const struct lane_registers *registers,
                           unsigned lane, unsigned element_bytes)
{
    if (lanes->has_bit_mask)
        return registers->mask[lane / 8] >> lane % 8 & 1;
    return registers->mask[(lane + 1) * element_bytes - 1] >> 7;
}

static int64_t lane_index(const struct lanes *lanes, const struct lane_registers *registers,
                          unsigned lane)
{
    int64_t index = 0;

    memcpy(&index, registers->indexes + lane * lanes->index_bytes, lanes->index_bytes);
    return lanes->index_bytes == sizeof index ? index : (int32_t)index;
}

static void scatter(struct references *references, const struct lanes *lanes,
                    const struct lane_registers *registers)
{
    struct reference base = references->items[0];

    references->count = 0;
    for (unsigned lane = 0; lane < lanes->count; lane++)
        if (lane_is_active(lanes, registers, lane, base.access->bytes))
            references->items[references->count++] = (struct reference){
                base.address + (uint64_t)lane_index(lanes, registers, lane) * lanes->scale,
                base.access};
}

void span_references(const struct span *span, size_t slot, const struct stretch *stretch,
                     unsigned op_index, struct references *references)
{
    const struct op *op = &stretch->ops[op_index];

    references->rounds = 1;
    references->stride = 0;
    references->count = op->access_count;
    for (unsigned i = 0; i < op->access_count; i++) {
        const struct data_access *access = &stretch->accesses[op->first_access + i];

        references->items[i] = (struct reference){span_access_address(span, slot, access), access};
    }
    if (op->form == FORM_SCATTERED) {
        scatter(references, &op->lanes, &span->lanes[slot + op_index]);
    } else if (op->form == FORM_REPEATED) {
        int64_t bytes = stretch->accesses[op->first_access].bytes;
        int64_t moved = (int64_t)(span_value(span, PLANE_END_ADDRESS, slot + op_index) -
                                  span_value(span, PLANE_FIRST_ADDRESS, slot + op_index));

        references->rounds = labs(moved) / bytes;
        references->stride = moved < 0 ? -bytes : bytes;
    }
}
