/* Builds a file, such as a style sheet, into the executable. */
#pragma once

/* Defines `name` as the text of the file at `path`, written from src/, with a NUL after it. */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")))
