/* Loaded at 1 MiB, and run in the top 2 GiB. Each kind of access has pages of its own. */
ENTRY(boot_entry)
KERNEL_BASE = 0xFFFFFFFF80000000;

SECTIONS
{
  . = KERNEL_BASE + 1M;
  text_start = .;
  .text : AT(ADDR(.text) - KERNEL_BASE) { KEEP(*(.text.boot)) *(.text .text.* .ltext .ltext.*) }

  . = ALIGN(4K);
  constants_start = .;
  .rodata : { *(.rodata .rodata.* .lrodata .lrodata.*) *(.data.rel.ro .data.rel.ro.*) }
  .got : { *(.got .got.*) }

  . = ALIGN(4K);
  data_start = .;
  .data : { *(.data .data.*) }
  file_end = .;
  .bss (NOLOAD) : {
    *(.bss .bss.*)
    . = ALIGN(4K);
    data_end = .;
    /* This page is left unmapped, to catch an overflow of the stack. */
    . += 4K;
    stack_start = .;
    . += 1M;
    stack_end = .;
  }

  /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
