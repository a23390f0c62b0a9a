#include "engine/x86/decode/fetch.h"

#include "base/macros.h"

void fetch_instruction(struct instruction *instruction, guest_addr rip,
                       uint8_t bytes[LONGEST_INSTRUCTION])
{
    size_t size = guest_executable_bytes(rip, LONGEST_INSTRUCTION);
    size_t in_page = MIN(size, PAGE_BYTES - rip % PAGE_BYTES);

    if (!guest_read(rip, bytes, size))
        size = guest_read(rip, bytes, in_page) ? in_page : 0;
    decode(instruction, rip, bytes, size);
    if (instruction->special == SPECIAL_TRUNCATED)
        instruction->target = rip + size;
}
