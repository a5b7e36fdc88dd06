// Ferrite and its JIT on an AArch64 machine with no operating system, through the C API. It runs the programs that
// `tests/aarch64/run` builds into it, each in a new engine, and checks what they print.

#include "ferrite.h"
#include "machine.h"

typedef struct {
    const char *name, *source, *source_end, *expected;
    uint64_t is_eager;
} Program;

extern const Program programs[], programs_end[];

static char heap[32 << 20];
static char memory[64 << 20];
static _Alignas(BLOCK_SIZE) char code[4 * BLOCK_SIZE];

// What the current program has still to print, or null once it has printed something else.
static const char *unprinted;

static void check(FerriteStatus status) {
    if (status == FERRITE_OK) return;
    put("status "), put_number(status, 10), put("\n");
    leave(1);
}

static void on_fatal(const char *message, size_t length) {
    put_text(message, length);
    leave(2);
}

static void on_write(void *user, const char *text, size_t length, bool is_error) {
    for (size_t index = 0; unprinted && index < length; index++) {
        unprinted = *unprinted == text[index] ? unprinted + 1 : NULL;
    }
}

static FerriteEngine *new_engine(bool is_eager) {
    // This machine has no source of randomness. A real one must have a seed that scripts cannot guess.
    FerriteConfig config = {.size = sizeof config, .native_stack_size = 960 << 10, .random_seed = timer_count(), .write = on_write};
    FerriteCodeMemory code_memory = {.size = sizeof code_memory, .write_address = code, .is_eager = is_eager,
                                     .execute_address = executable_view(code, sizeof code), .capacity = sizeof code};
    FerriteEngine *engine;
    check(ferrite_create(memory, sizeof memory, &config, &engine));
    check(ferrite_enable_jit(engine, &code_memory));
    return engine;
}

// Ends an engine, and says whether it had machine code.
static bool had_code(FerriteEngine *engine) {
    size_t bytes;
    check(ferrite_code_size(engine, &bytes));
    check(ferrite_destroy(engine));
    return bytes > 0;
}

int main(void) {
    size_t count = programs_end - programs, passed = 0, compiled = 0;
    check(ferrite_init(heap, sizeof heap, on_fatal));
    for (const Program *program = programs; program < programs_end; program++) {
        FerriteEngine *engine = new_engine(program->is_eager);
        unprinted = program->expected;
        FerriteStatus status = ferrite_eval(engine, program->name, program->source, program->source_end - program->source, 0, NULL);
        if (status == FERRITE_OK && unprinted && !*unprinted) passed++;
        else put("FAILURE: "), put(program->name), put(", with status "), put_number(status, 10), put("\n");
        compiled += had_code(engine);
    }
    put_number(passed, 10), put(" of "), put_number(count, 10), put(" runs pass; ");
    put_number(compiled, 10), put(" were compiled\n");

    static const char runaway[] = "let x = 0.5; for (;;) try { x = x * 0.999 + 1; } finally { continue; }";
    FerriteEngine *engine = new_engine(false);
    check(ferrite_set_fuel(engine, 10000000));
    bool is_stopped = ferrite_eval(engine, "runaway", runaway, sizeof runaway - 1, 0, NULL) == FERRITE_OUT_OF_FUEL;
    is_stopped &= had_code(engine);
    put(is_stopped ? "a runaway loop of machine code was stopped\n" : "FAILURE: the runaway loop\n");
    return passed == count && compiled > count / 2 && is_stopped ? 0 : 1;
}
