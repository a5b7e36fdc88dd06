// Paging, the serial port and the way out. No mapping is both writable and executable.

#include "machine.h"

#define GIB ((uint64_t)1 << 30)
#define RAM (1 * GIB)
#define SECOND_VIEW (2 * GIB)
#define SERIAL_DATA (*(volatile char *)0x09000000)

#define READ_REGISTER(name) ({ uint64_t value; __asm__ volatile("mrs %0, " name : "=r"(value)); value; })
#define WRITE_REGISTER(name, value) __asm__ volatile("msr " name ", %0; isb" : : "r"((uint64_t)(value)) : "memory")

// Entries of a translation table. A block is valid, accessed and inner shareable, and names a byte of MEMORY_TYPES.
#define TABLE 3
#define DEVICE_BLOCK (1 | 1 << 10)
#define RAM_BLOCK (1 | 1 << 10 | 3 << 8 | 1 << 2)
#define READ_ONLY (1 << 7)
#define NEVER_EXECUTE ((uint64_t)3 << 53)
// Devices, and cached memory, which alone allows the unaligned accesses that compiled code makes.
#define MEMORY_TYPES 0xFF00
// 32 bits of address, with 4 KiB tables that are cached and shareable, and no upper half.
#define TRANSLATION (32 | 1 << 8 | 1 << 10 | 3 << 12 | 1 << 23)
// The MMU, both caches, a check of the stack's alignment, and no execution of what is writable.
#define CONTROLS (1 | 1 << 2 | 1 << 12 | 1 << 3 | 1 << 19)

extern char constants_start[], guard_start[], data_end[];

static _Alignas(4096) uint64_t gigabytes[512], first_view[512], second_view[512];

void put_text(const char *text, size_t length) {
    while (length--) SERIAL_DATA = *text++;
}

void put(const char *text) {
    while (*text) SERIAL_DATA = *text++;
}

void put_number(uint64_t number, unsigned base) {
    if (number >= base) put_number(number / base, base);
    SERIAL_DATA = "0123456789abcdef"[number % base];
}

uint64_t timer_count(void) {
    return READ_REGISTER("cntvct_el0");
}

// By semihosting, which makes the status QEMU's own.
_Noreturn void leave(int status) {
    enum { SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026 };
    uint64_t arguments[] = {APPLICATION_EXIT, status};
    for (;;) __asm__ volatile("mov x0, %0; mov x1, %1; hlt #0xF000" : : "i"(SYS_EXIT), "r"(arguments) : "x0", "x1", "memory");
}

_Noreturn void report_exception(void) {
    put("exception 0x"), put_number(READ_REGISTER("esr_el1"), 16);
    put(" at 0x"), put_number(READ_REGISTER("elr_el1"), 16);
    put(" on 0x"), put_number(READ_REGISTER("far_el1"), 16), put("\n");
    leave(3);
}

static void map(uint64_t *view, uintptr_t start, uintptr_t end, uint64_t access) {
    for (uintptr_t block = start; block < end; block += BLOCK_SIZE) {
        view[(block - RAM) / BLOCK_SIZE] = block | RAM_BLOCK | access;
    }
    __asm__ volatile("dsb ish; tlbi vmalle1; dsb ish; isb" : : : "memory");
}

void *executable_view(void *start, size_t length) {
    map(second_view, (uintptr_t)start, (uintptr_t)start + length, READ_ONLY);
    return (char *)start - RAM + SECOND_VIEW;
}

_Noreturn void boot(void) {
    gigabytes[0] = DEVICE_BLOCK | NEVER_EXECUTE;
    gigabytes[RAM / GIB] = (uintptr_t)first_view | TABLE;
    gigabytes[SECOND_VIEW / GIB] = (uintptr_t)second_view | TABLE;
    map(first_view, RAM + BLOCK_SIZE, (uintptr_t)constants_start, READ_ONLY);
    map(first_view, (uintptr_t)constants_start, (uintptr_t)guard_start, READ_ONLY | NEVER_EXECUTE);
    map(first_view, (uintptr_t)guard_start + BLOCK_SIZE, (uintptr_t)data_end, NEVER_EXECUTE);
    WRITE_REGISTER("mair_el1", MEMORY_TYPES);
    WRITE_REGISTER("tcr_el1", TRANSLATION);
    WRITE_REGISTER("ttbr0_el1", gigabytes);
    WRITE_REGISTER("sctlr_el1", READ_REGISTER("sctlr_el1") | CONTROLS);
    leave(main());
}
