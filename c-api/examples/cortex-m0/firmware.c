// Firmware for a Cortex-M0, which has no compare-and-swap: a script in flash reads a DMA buffer from a timer. It prints
// and exits through semihosting, and its clock skips to each timer.

#include "ferrite.h"

static const char SCRIPT[] =
    "let turns = 0;\n"
    "const id = setInterval(() => {\n"
    "  print('sample', new Uint32Array(frame.buffer)[0] / 2);\n"
    "  if (++turns === 3) clearInterval(id);\n"
    "}, 10);\n";

static char heap[8 << 10], memory[48 << 10];
static uint8_t dma_buffer[5];
static uint64_t now_ns;
static bool is_locked;

static void semihost(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static _Noreturn void leave(bool has_passed) {
    enum { EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };
    for (;;) semihost(EXIT, (void *)(has_passed ? APPLICATION_EXIT : RUN_TIME_ERROR));
}

static void on_write(void *user, const char *text, size_t length, bool is_error) {
    enum { WRITE_CHARACTER = 3 };
    for (size_t index = 0; index < length; index++) semihost(WRITE_CHARACTER, &text[index]);
}

static void check(FerriteStatus status) {
    if (status != FERRITE_OK) leave(false);
}

// With one core, no task can preempt another while interrupts are off.
static void lock(void *user) {
    __asm__ volatile("cpsid i" ::: "memory");
    if (is_locked) leave(false);
    is_locked = true;
}

static void unlock(void *user) {
    is_locked = false;
    __asm__ volatile("cpsie i" ::: "memory");
}

static uint64_t monotonic_ns(void *user) { return now_ns; }

static void run(void) {
    FerriteSetup setup = {.size = sizeof setup, .heap = heap, .heap_size = sizeof heap, .lock = lock, .unlock = unlock};
    FerriteConfig config = {.size = sizeof config, .native_stack_size = 14 << 10, .write = on_write,
                            .monotonic_ns = monotonic_ns, .has_timers = true};
    FerriteEngine *engine;
    FerriteValue globals, frame;
    check(ferrite_init_with(&setup));
    check(ferrite_create(memory, sizeof memory, &config, &engine));
    check(ferrite_globals(engine, &globals));
    // The first byte is a header, so the rest is not aligned.
    check(ferrite_lend_bytes(engine, dma_buffer + 1, 4, NULL, NULL, &frame));
    check(ferrite_set(engine, globals, "frame", frame));
    check(ferrite_eval(engine, "main.js", SCRIPT, sizeof SCRIPT - 1, FERRITE_IN_PLACE, NULL));
    for (;;) {
        uint64_t delay;
        check(ferrite_next_timer(engine, &delay));
        if (delay == FERRITE_UNLIMITED) break;
        now_ns += delay;
        dma_buffer[1] += 7;
        check(ferrite_run_timers(engine, 0));
    }

    // An interrupt handler can stop a script, even if it has come in while the lock is held.
    lock(NULL);
    check(ferrite_interrupt(engine));
    unlock(NULL);
    if (ferrite_eval(engine, "spin.js", "for (;;);", 9, 0, NULL) != FERRITE_INTERRUPTED) leave(false);
    check(ferrite_destroy(engine));
}

// From layout.ld.
extern char stack_end[], data_image[], data_start[], data_end[], bss_end[];

void on_reset(void) {
    for (char *byte = data_start; byte < bss_end; byte++) *byte = byte < data_end ? data_image[byte - data_start] : 0;
    run();
    leave(true);
}

static void on_fault(void) { leave(false); }

__attribute__((section(".vectors"), used)) static void *const VECTORS[] = {stack_end, on_reset, on_fault, on_fault};
