"""Prints docs/system-calls.md from the engine's table."""

import re
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "src/engine/linux/syscalls.def"
ROW = re.compile(r'^([A-Z]+)\((?:(\w+),\s*)?(?:(\w+),\s*)?"(.*)"\)$', re.MULTILINE)

INTRODUCTION = """\
# System calls

Made from `src/engine/linux/syscalls.def` by `docs/list_system_calls.py`.

| How | Meaning |
|---|---|
| emulated | the virtual machine does it |
| host | the host does the work, on paths and descriptors that the virtual machine translates |
| an errno | it fails as on a kernel without it, with no caveat, so programs take their fallback |
| ends the run | no count would be right, so `steady` stops and says why |

A call that is not listed fails with `ENOSYS` and a caveat. To add one, see
[developing](developing.md#adding-a-system-call)."""


def page() -> str:
    lines = [INTRODUCTION]
    for kind, name, error, text in ROW.findall(TABLE.read_text()):
        if kind == "FAMILY":
            lines += ["", f"## {text}", "", "| Call | How | Note |", "|---|---|---|"]
        else:
            how = {"REFUSED": f"`{error}`", "UNSUPPORTED": "ends the run"}.get(kind, kind.lower())
            lines.append(f"| `{name}` | {how} | {text} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
