/* The stack is lowest, so an overflow faults instead of overwriting the rest. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1M
  STACK : ORIGIN = 0x20000000, LENGTH = 24K
  RAM : ORIGIN = 0x20000000 + 24K, LENGTH = 104K
}

_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
