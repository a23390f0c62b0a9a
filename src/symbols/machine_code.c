#include "symbols/machine_code.h"

#include <Zydis/Zydis.h>
#include <stdio.h>

struct assembly machine_code_text(const uint8_t *code, size_t bytes, uint64_t address)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct assembly assembly = {"(unknown)", 0};

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, bytes, &instruction, operands)))
        return assembly;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                    instruction.operand_count_visible, assembly.text,
                                    sizeof assembly.text, address, NULL);
    assembly.length = instruction.length;
    return assembly;
}

struct branch_target machine_code_target(const uint8_t *code, size_t bytes, uint64_t address)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZyanU64 target = 0;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, bytes, &instruction, operands)))
        return (struct branch_target){0};
    if (instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        return machine_code_target(code + instruction.length, bytes - instruction.length,
                                   address + instruction.length);
    if (instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE ||
        !instruction.operand_count_visible ||
        ZYAN_FAILED(ZydisCalcAbsoluteAddress(&instruction, operands, address, &target)))
        return (struct branch_target){0};
    return (struct branch_target){target, operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY};
}
