// The little that the image needs of QEMU's `virt` machine.

#include <stddef.h>
#include <stdint.h>

// The unit of protection.
enum { BLOCK_SIZE = 2 << 20 };

void put_text(const char *text, size_t length);
void put(const char *text);
void put_number(uint64_t number, unsigned base);
uint64_t timer_count(void);
_Noreturn void leave(int status);

// Maps whole blocks of RAM a second time, to run and not to write, and gives their address there.
void *executable_view(void *start, size_t length);

int main(void);
