// Runs each script that is named on a painted stack, with the JIT and with budgets from too small to ample. No run may go
// deeper than its budget, and the largest has to be enough to compile in.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "ferrite.h"

enum { PAINT = 0xA5, CODE_SIZE = 16 << 20, LEAST_BUDGET = 4 << 10, AMPLE_BUDGET = 96 << 10 };

static char heap[256 << 20], memory[256 << 20], source[16 << 20];
static unsigned char stack[1 << 20], *caller_frame;
static size_t source_length;
static FerriteEngine *engine;
static FerriteStatus status;

static void check(FerriteStatus status) {
    if (status != FERRITE_OK) fprintf(stderr, "a call failed with status %d\n", (int)status), exit(1);
}

static void on_fatal(const char *message, size_t length) { fprintf(stderr, "%.*s\n", (int)length, message), exit(2); }
static void on_write(void *user, const char *text, size_t length, bool is_error) {}

static void evaluate(void) {
    caller_frame = __builtin_frame_address(0);
    status = ferrite_eval(engine, "script", source, source_length, 0, NULL);
}

// How many bytes of the stack a run takes.
static size_t measure(size_t budget, const FerriteCodeMemory *code, size_t *code_size) {
    FerriteConfig config = {.size = sizeof config, .native_stack_size = budget, .write = on_write};
    check(ferrite_create(memory, sizeof memory, &config, &engine));
    check(ferrite_enable_jit(engine, code));
    check(ferrite_set_fuel(engine, 3000000));
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memset(stack, PAINT, sizeof stack), .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, evaluate, 0);
    swapcontext(&outer, &inner);
    check(ferrite_code_size(engine, code_size));
    check(ferrite_destroy(engine));
    unsigned char *deepest = stack;
    while (*deepest == PAINT) deepest++;
    return caller_frame - deepest;
}

int main(int count, char **paths) {
    // The same pages, once to write and once to run.
    char *writable = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *executable = mremap(writable, 0, CODE_SIZE, MREMAP_MAYMOVE);
    if (mprotect(executable, CODE_SIZE, PROT_READ | PROT_EXEC) != 0) return perror("code memory"), 1;
    FerriteCodeMemory code = {sizeof code, writable, executable, CODE_SIZE, .is_eager = true};
    check(ferrite_init(heap, sizeof heap, on_fatal));
    int failures = 0;
    for (int index = 1; index < count; index++) {
        FILE *file = fopen(paths[index], "rb");
        if (!file) return perror(paths[index]), 1;
        source_length = fread(source, 1, sizeof source, file);
        fclose(file);
        size_t code_size = 0;
        for (size_t budget = LEAST_BUDGET; budget <= AMPLE_BUDGET; budget += budget / 5) {
            size_t used = measure(budget, &code, &code_size);
            if (used > budget) failures++, printf("%s took %zu bytes of a budget of %zu\n", paths[index], used, budget);
        }
        if (code_size == 0 || (status != FERRITE_OK && status != FERRITE_OUT_OF_FUEL)) {
            failures++, printf("%s ended with status %d and %zu bytes of code\n", paths[index], (int)status, code_size);
        }
    }
    if (failures == 0) printf("%d scripts stay within their stack budgets\n", count - 1);
    return failures > 0 || count == 1;
}
