/* QEMU's `virt` machine has RAM from 1 GiB, and its device tree at the start. Each kind of access has blocks of its own. */
ENTRY(start)

SECTIONS
{
  . = 0x40200000;
  .text : { KEEP(*(.text.start)) *(.text .text.*) }

  . = ALIGN(2M);
  constants_start = .;
  .rodata : { *(.rodata .rodata.*) *(.data.rel.ro .data.rel.ro.*) *(.got .got.*) }

  . = ALIGN(2M);
  /* This block is left unmapped, to catch an overflow of the stack. */
  guard_start = .;
  . += 2M;
  .stack (NOLOAD) : { . += 1M; stack_end = .; }
  .data : { *(.data .data.*) }
  /* The loader clears this. */
  .bss (NOLOAD) : { *(.bss .bss.*) }
  data_end = .;

  /DISCARD/ : { *(.eh_frame .eh_frame_hdr .note.*) }
}
