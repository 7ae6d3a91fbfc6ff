/* For the partial link of the runtime: one section of each kind, so that every link of a user's
   program has a handful to place and not a thousand. */
SECTIONS
{
  .text 0 : { ftrace_text_start = .; *(.text .text.*) ftrace_text_end = .; }
  .rodata 0 : { *(.rodata .rodata.*) }
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  /* A program may test its anonymous memory by overwriting it, and .bss is that. So it has only the
     variables that ask for it: large ones that tracing a call never reads, and the ProcessPage. */
  .bss 0 : { *(SORT_BY_ALIGNMENT(.bss.anonymous)) }
  .data 0 : { *(.data .data.*) *(SORT_BY_ALIGNMENT(.bss.*)) *(.bss) }
  .tdata 0 : { *(.tdata .tdata.*) }
  .eh_frame 0 : { KEEP(*(.eh_frame)) }
  .preinit_array 0 : { KEEP(*(.preinit_array)) }
  .init_array.00000 0 : { KEEP(*(.init_array.00000)) }
  .init_array.00001 0 : { KEEP(*(.init_array.00001)) }
  .fini_array.00001 0 : { KEEP(*(.fini_array.00001)) }
  .note.ftrace 0 : { KEEP(*(.note.ftrace)) }
  .init_array 0 : { KEEP(*(.init_array)) }
  /DISCARD/ : { *(.comment) }
}
ASSERT(SIZEOF(.init_array) == 0, "The runtime starts before constructors: make its globals constinit")
