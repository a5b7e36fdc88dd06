/* RAM is | native stack | statics | global heap | arena |. The sizes of the last two are read from flash.
 * The stack is lowest, so an overflow faults instead of overwriting the rest. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 3M
  FLASHED : ORIGIN = 0x00300000, LENGTH = 1M
  STACK : ORIGIN = 0x20000000, LENGTH = STACK_SIZE
  RAM : ORIGIN = 0x20000000 + STACK_SIZE, LENGTH = 1K
}

_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_flashed = ORIGIN(FLASHED);
