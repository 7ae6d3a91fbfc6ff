# Runs a program from generator.cc, and writes to `entries` what GDB shows of each call's arguments
# at the function's first instruction, in the form that the program prints them in.
import re
import subprocess

import gdb


def text_of(value: gdb.Value) -> str:
    kind = value.type.strip_typedefs()
    name = kind.name or ""
    if kind.code == gdb.TYPE_CODE_REF:
        return text_of(value.referenced_value())
    if "basic_string_view" in name:
        return '"%s"' % value["_M_str"].string(length=int(value["_M_len"]) % 100)
    if "basic_string" in name:
        return '"%s"' % value["_M_dataplus"]["_M_p"].string()
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return "{%s}" % ", ".join(f.name + "=" + shown(value, f) for f in kind.fields())
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return "{%s}" % ", ".join(shown(value, i) for i in range(kind.range()[1] + 1))
    if kind.code == gdb.TYPE_CODE_PTR and int(value) == 0:
        return "NULL"
    if kind.code == gdb.TYPE_CODE_PTR:
        return '"%s"' % value.string() if kind.target().sizeof == 1 else hex(int(value))
    if kind.code == gdb.TYPE_CODE_FLT:
        return "%.17g" % float(value)
    return "'%c'" % int(value) if name == "char" else str(value).split()[0]


def shown(value: gdb.Value, part: object = None) -> str:
    try:
        text = text_of(value if part is None else value[part])
    except (gdb.error, ValueError, OverflowError):
        return "?"
    return text if re.fullmatch(r"""\{.*\}|"[a-z]*"|[-\w.']+""", text) else "?"


class Entry(gdb.Breakpoint):
    number = 0

    def __init__(self, address: str, function: str) -> None:
        super().__init__("*0x" + address, internal=True)
        self.function = function

    def stop(self) -> bool:
        frame = gdb.newest_frame()
        if self.function == "begin_call":
            Entry.number = int(frame.read_register("edi"))
            return False
        while frame.type() == gdb.INLINE_FRAME:
            frame = frame.older()
        block = frame.block()
        while block.function is None:
            block = block.superblock
        values = [s.name + "=" + shown(s.value(frame)) for s in block if s.is_argument]
        print("%d %s(%s)" % (Entry.number, self.function, ", ".join(values)), file=entries)
        return False


symbols = subprocess.check_output(["nm", "-C", gdb.current_progspace().filename], text=True)
for found in re.finditer(r"^(\w+) [tTW] (f\d+|begin_call)\b(?!.*cold)", symbols, re.MULTILINE):
    Entry(found[1], found[2])
with open("entries", "w") as entries:
    gdb.execute("run >/dev/null")
