/* RAM is | native stack | statics | global heap | arena |.
 * The stack is lowest, so an overflow faults instead of overwriting the rest. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 3M
  SCRIPTS : ORIGIN = 0x00300000, LENGTH = 1M
  STACK : ORIGIN = 0x20000000, LENGTH = STACK_SIZE
  RAM : ORIGIN = 0x20000000 + STACK_SIZE, LENGTH = RAM_SIZE - STACK_SIZE
}

_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_arena_start = ALIGN(__sheap + HEAP_SIZE, 8);
_arena_end = ORIGIN(RAM) + LENGTH(RAM);
_scripts = ORIGIN(SCRIPTS);
