// The little that the C programs need of Linux on x86-64, with no libc. A kernel has its own of each.

#include <stddef.h>
#include <stdint.h>

enum { READ_ONLY = 1, READ_WRITE = 3, READ_EXECUTE = 5, PAGE_SIZE = 4096 };

static inline long system_call(long number, long first, long second, long third) {
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return result;
}

static inline _Noreturn void leave(int status) {
    for (;;) system_call(60, status, 0, 0);
}

static inline void put_text(const char *text, size_t length) {
    system_call(1, 1, (long)text, (long)length);
}

static inline size_t length_of(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

static inline void put(const char *text) {
    put_text(text, length_of(text));
}

static inline uint64_t clock_ns(void) {
    struct { int64_t seconds, nanoseconds; } time = {0, 0};
    system_call(228, 1, (long)&time, 0);
    return (uint64_t)(time.seconds * 1000000000 + time.nanoseconds);
}

static inline uint64_t random_bits(void) {
    uint64_t bits = 0;
    system_call(318, (long)&bits, sizeof bits, 0);
    return bits;
}

// Changes the protection of the pages that hold these bytes.
static inline void protect(char *start, size_t length, int protection) {
    size_t slack = (uintptr_t)start % PAGE_SIZE;
    if (system_call(10, (long)(start - slack), (long)(length + slack), protection) != 0) leave(3);
}

int main(void);

__attribute__((force_align_arg_pointer)) _Noreturn void _start(void) {
    leave(main());
}
