/* The stack is lowest, so an overflow faults instead of overwriting the rest. */
ENTRY(on_reset)

MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1M
  RAM : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .stack (NOLOAD) : { . += 16K; stack_end = .; } > RAM
  .data : { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
  data_image = LOADADDR(.data);
  .bss (NOLOAD) : { *(.bss .bss.*) bss_end = .; } > RAM
}
