// Runs scripts from C, with no libc: a host function, a call, an error, a limit and the JIT.

#include "ferrite.h"
#include "linux.h"

static char heap[FERRITE_MIN_JIT_HEAP_SIZE];
static char memory[1 << 20];
static _Alignas(PAGE_SIZE) char code[1 << 20];

static void check(FerriteStatus status) {
    if (status != FERRITE_OK) leave(1);
}

static void on_fatal(const char *message, size_t length) {
    put_text(message, length);
    leave(2);
}

static void on_write(void *user, const char *text, size_t length, bool is_error) {
    put_text(text, length);
}

static void begin_write(void *user, size_t offset, size_t length) {
    protect(code + offset, length, READ_WRITE);
}

static void end_write(void *user, size_t offset, size_t length) {
    protect(code + offset, length, READ_EXECUTE);
}

// `readSensor(index)`, for scripts.
static FerriteStatus read_sensor(FerriteEngine *engine, void *user, FerriteValue this_value,
                                 const FerriteValue *arguments, FerriteValue *result) {
    const double *sensors = user;
    int64_t index;
    FerriteStatus status = ferrite_integer(engine, arguments[0], &index);
    if (status != FERRITE_OK) return status;
    if (index < 0 || index > 1) return ferrite_throw(engine, "RangeError", "there is no such sensor");
    return ferrite_new_number(engine, &sensors[index], result);
}

static FerriteStatus eval(FerriteEngine *engine, const char *source, FerriteValue *result) {
    return ferrite_eval(engine, "example.js", source, length_of(source), 0, result);
}

int main(void) {
    FerriteConfig config = {
        .size = sizeof config, .native_stack_size = 256 << 10, .random_seed = random_bits(), .write = on_write};
    FerriteEngine *engine;
    check(ferrite_init(heap, sizeof heap, on_fatal));
    check(ferrite_create(memory, sizeof memory, &config, &engine));

    FerriteCodeMemory code_memory = {.size = sizeof code_memory, .write_address = code, .execute_address = code,
                                     .capacity = sizeof code, .begin_write = begin_write, .end_write = end_write};
    check(ferrite_enable_jit(engine, &code_memory));

    // Give scripts a function.
    double sensors[] = {20.5, 22.25};
    FerriteValue globals, function;
    check(ferrite_globals(engine, &globals));
    check(ferrite_new_function(engine, "readSensor", 1, read_sensor, sensors, &function));
    check(ferrite_set(engine, globals, "readSensor", function));
    check(ferrite_release(engine, function));

    // Call one of theirs.
    FerriteValue count, mean;
    char text[32];
    size_t length;
    check(eval(engine, "n => { let sum = 0; for (let i = 0; i < n; i++) sum += readSensor(i & 1); return sum / n; }", &function));
    check(ferrite_new_integer(engine, 100000, &count));
    check(ferrite_call(engine, function, FERRITE_UNDEFINED, &count, 1, &mean));
    check(ferrite_text(engine, mean, text, sizeof text, &length));
    put("mean: "), put(text), put("\n");
    check(ferrite_code_size(engine, &length));
    put(length > 0 ? "it was compiled\n" : "it was interpreted\n");

    // Read an error.
    FerriteError error;
    if (eval(engine, "readSensor(7)", NULL) != FERRITE_EXCEPTION) return 1;
    check(ferrite_last_error(engine, &error));
    put_text(error.name.start, error.name.length), put(": ");
    put_text(error.message.start, error.message.length), put("\n");

    // Stop a script that would not.
    check(ferrite_set_fuel(engine, 1000000));
    if (eval(engine, "print('spinning'); for (;;);", NULL) != FERRITE_OUT_OF_FUEL) return 1;
    put("out of fuel\n");

    return ferrite_destroy(engine);
}
