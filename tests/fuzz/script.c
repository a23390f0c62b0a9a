#include "engine/loader/script.h"

#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct script script;

    if (!script_read(fuzz_file(bytes, length), &script) || !script.interpreter)
        return 0;
    CHECK(*script.interpreter && !strpbrk(script.interpreter, " \t\n"), "the name is not one word");
    CHECK(!script.argument || (*script.argument && !strchr(script.argument, '\n') &&
                               memmem(bytes, length, script.argument, strlen(script.argument))),
          "the argument is not a part of the line");
    return 0;
}
