// Defines `const char SYMBOL[]` as the text of the file PATH, with a zero byte after it.

    .section .rodata
    .globl SYMBOL
    .type SYMBOL, @object
SYMBOL:
    .incbin PATH
    .byte 0
    .size SYMBOL, . - SYMBOL
