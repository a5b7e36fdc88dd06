// Uses and misuses the functions for engines, values, errors, callbacks and limits.

#include "check.h"

enum { MAX_HANDLES = 16 };

static char heap[32 << 10];
static char memory[2][512 << 10];

static uint64_t on_clock(void *user) { return clock_ns(); }
static int64_t on_now(void *user) { return 86400000; }
static void on_write(void *user, const char *text, size_t length, bool is_error) {
    GIVES(WRONG_STATE, ferrite_eval(engine, "", "1", 1, 0, NULL));
}

static const FerriteConfig CONFIG = {.size = sizeof CONFIG, .native_stack_size = 128 << 10, .max_handles = MAX_HANDLES,
                                     .write = on_write, .monotonic_ns = on_clock, .now_ms = on_now};

static void starting(void) {
    GIVES(WRONG_STATE, ferrite_create(memory[0], sizeof memory[0], &CONFIG, &engine));
    GIVES(NULL_POINTER, ferrite_init(NULL, sizeof heap, on_fatal));
    GIVES(BUFFER_TOO_SMALL, ferrite_init(heap, 100, on_fatal));
    OK(ferrite_init(heap, sizeof heap, on_fatal));
    GIVES(WRONG_STATE, ferrite_init(heap, sizeof heap, on_fatal));

    GIVES(NULL_POINTER, ferrite_create(NULL, 1 << 20, &CONFIG, &engine));
    GIVES(NULL_POINTER, ferrite_create(memory[0], sizeof memory[0], NULL, &engine));
    GIVES(NULL_POINTER, ferrite_create(memory[0], sizeof memory[0], &CONFIG, NULL));
    GIVES(BAD_ARGUMENT, ferrite_create(memory[0], sizeof memory[0], &(FerriteConfig){0}, &engine));
    GIVES(BAD_ARGUMENT, ferrite_create(memory[0], sizeof memory[0], &(FerriteConfig){.size = sizeof CONFIG}, &engine));
    for (size_t size = 0; size < 6000; size += 7) {
        GIVES(BUFFER_TOO_SMALL, ferrite_create(memory[0] + 1, size, &CONFIG, &engine));
    }
    // The heap is small, so a leak would show.
    for (int round = 0; round < 500; round++) {
        FerriteValue kept;
        OK(ferrite_create(memory[0] + round % 8, sizeof memory[0] - 8, &CONFIG, &engine));
        OK(eval("({})", &kept));
        OK(ferrite_destroy(engine));
        GIVES(BAD_HANDLE, eval("1", NULL));
        GIVES(BAD_HANDLE, ferrite_destroy(engine));
    }
}

static void values(void) {
    FerriteValue value, holder;
    double number = 0.1;
    int64_t integer;
    bool truth;
    OK(ferrite_new_number(engine, &number, &value));
    number = 0;
    OK(ferrite_number(engine, value, &number));
    CHECK(number == 0.1);
    GIVES(WRONG_TYPE, ferrite_integer(engine, value, &integer));
    GIVES(WRONG_TYPE, ferrite_boolean(engine, value, &truth));
    CHECK(shows(value, "0.1"));
    OK(ferrite_new_integer(engine, INT64_MIN, &value));
    OK(ferrite_integer(engine, value, &integer));
    CHECK(integer == INT64_MIN && shows(value, "-9223372036854775808"));
    OK(ferrite_new_boolean(engine, true, &value));
    OK(ferrite_boolean(engine, value, &truth));
    CHECK(truth && shows(value, "true"));

    size_t length;
    char buffer[6];
    GIVES(BAD_ARGUMENT, ferrite_new_string(engine, "\xE9", 1, &value));
    OK(ferrite_new_string(engine, "é\0😀", 7, &value));
    GIVES(BUFFER_TOO_SMALL, ferrite_text(engine, value, buffer, sizeof buffer, &length));
    GIVES(BUFFER_TOO_SMALL, ferrite_text(engine, value, NULL, 0, &length));
    GIVES(NULL_POINTER, ferrite_text(engine, value, NULL, 100, &length));
    CHECK(length == 7);

    OK(ferrite_new_array(engine, &holder));
    OK(ferrite_set_index(engine, holder, 2, value));
    OK(ferrite_get_index(engine, holder, 2, &value));
    OK(ferrite_get(engine, value, "length", &value));
    CHECK(shows(value, "4"));
    OK(ferrite_new_object(engine, &holder));
    OK(ferrite_set(engine, holder, "clé", FERRITE_NULL));
    OK(ferrite_get(engine, holder, "clé", &value));
    CHECK(shows(value, "null"));
    GIVES(EXCEPTION, ferrite_get(engine, FERRITE_NULL, "x", &value));

    uint8_t *bytes;
    GIVES(WRONG_TYPE, ferrite_bytes(engine, holder, &bytes, &length));
    OK(ferrite_new_bytes(engine, 3, &value));
    OK(ferrite_bytes(engine, value, &bytes, &length));
    bytes[length - 1] = 200;
    CHECK(shows(value, "0,0,200"));

    const char *by_type[] = {"void 0", "null", "true", "1", "''", "Symbol()", "1n", "[]", "Date"};
    for (FerriteType expected = 0, type; expected <= FERRITE_TYPE_FUNCTION; expected++) {
        OK(eval(by_type[expected], &value));
        OK(ferrite_type_of(engine, value, &type));
        CHECK(type == expected);
        OK(ferrite_release(engine, value));
    }
    CHECK(evaluates_to("\xEF\xBB\xBFprint('unseen');\r\nDate.now()", "86400000"));
}

static void handles(void) {
    FerriteValue value, copy, foreign, held[MAX_HANDLES];
    FerriteEngine *other;
    OK(ferrite_create(memory[1], sizeof memory[1], &CONFIG, &other));
    OK(ferrite_new_integer(other, 1, &foreign));
    OK(eval("'kept'", &value));
    OK(ferrite_duplicate(engine, value, &copy));
    OK(ferrite_release(engine, value));
    const FerriteValue bad[] = {0, 3, value, foreign, copy + 1, UINT64_MAX};
    OK(eval("for (let i = 0; i < 1e5; i++) [i]; 'in the same slot'", &value));
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
        GIVES(BAD_HANDLE, ferrite_release(engine, bad[index]));
        GIVES(BAD_HANDLE, ferrite_get(engine, bad[index], "x", held));
        GIVES(BAD_HANDLE, ferrite_call(engine, value, FERRITE_UNDEFINED, &bad[index], 1, NULL));
    }
    CHECK(shows(copy, "kept") && shows(value, "in the same slot"));
    OK(ferrite_destroy(other));

    for (int index = 0; index < MAX_HANDLES; index++) OK(ferrite_new_object(engine, &held[index]));
    GIVES(TOO_MANY_HANDLES, eval("globalThis.hasRun = true", &value));
    OK(ferrite_release(engine, held[0]));
    CHECK(evaluates_to("typeof hasRun", "undefined"));
}

static void null_pointers(void) {
    FerriteValue value;
    GIVES(NULL_POINTER, ferrite_eval(NULL, "", "", 0, 0, NULL));
    GIVES(NULL_POINTER, ferrite_destroy(NULL));
    GIVES(NULL_POINTER, ferrite_interrupt(NULL));
    GIVES(NULL_POINTER, ferrite_eval(engine, NULL, "", 0, 0, NULL));
    GIVES(NULL_POINTER, ferrite_eval(engine, "", NULL, 1, 0, NULL));
    GIVES(NULL_POINTER, ferrite_call(engine, FERRITE_NULL, FERRITE_NULL, NULL, 1, NULL));
    GIVES(NULL_POINTER, ferrite_globals(engine, NULL));
    GIVES(NULL_POINTER, ferrite_new_number(engine, NULL, &value));
    GIVES(NULL_POINTER, ferrite_number(engine, FERRITE_NULL, NULL));
    GIVES(NULL_POINTER, ferrite_get(engine, FERRITE_NULL, NULL, &value));
    GIVES(NULL_POINTER, ferrite_new_function(engine, "f", 0, NULL, NULL, &value));
    GIVES(NULL_POINTER, ferrite_last_error(engine, NULL));
    GIVES(NULL_POINTER, ferrite_enable_jit(engine, NULL));
    GIVES(NULL_POINTER, ferrite_enable_jit(engine, &(FerriteCodeMemory){.size = sizeof(FerriteCodeMemory)}));
}

static void errors(void) {
    FerriteError error;
    FerriteValue value;
    GIVES(SYNTAX_ERROR, eval("1;\n  let let", NULL));
    OK(ferrite_last_error(engine, &error));
    CHECK(spells(error.name, "SyntaxError") && spells(error.file, "test.js") && error.line == 2 && error.column == 7);
    GIVES(EXCEPTION, eval("throw [4, 2]", NULL));
    OK(ferrite_last_thrown(engine, &value));
    CHECK(shows(value, "4,2"));
    GIVES(EXCEPTION, eval("Promise.reject(new TypeError('late'))", NULL));
    OK(ferrite_last_error(engine, &error));
    CHECK(spells(error.message, "late"));
    GIVES(WRONG_TYPE, ferrite_call(engine, FERRITE_NULL, FERRITE_NULL, NULL, 0, NULL));
    GIVES(WRONG_STATE, ferrite_last_thrown(engine, &value));
    GIVES(BAD_ARGUMENT, ferrite_eval(engine, "", "", 0, 4, NULL));

    OK(ferrite_eval(engine, "m", "export let x = await 5", 22, FERRITE_MODULE, &value));
    OK(ferrite_get(engine, value, "x", &value));
    CHECK(shows(value, "5"));
}

CALLBACK(apply) { return ferrite_call(e, in[0], self, in + 1, 1, out); }
CALLBACK(last) { return *out = in[FERRITE_MAX_PARAMETERS - 1], FERRITE_OK; }
CALLBACK(raise) { return ferrite_throw_value(e, in[0]); }
CALLBACK(refuse) { return 1234; }
CALLBACK(forge) { return *out = 99, FERRITE_OK; }
CALLBACK(stop) { return ferrite_interrupt(e); }
CALLBACK(meddle) {
    GIVES(WRONG_STATE, ferrite_destroy(e));
    GIVES(WRONG_STATE, ferrite_set_fuel(e, 1));
    GIVES(WRONG_STATE, ferrite_resume(e, NULL));
    return ferrite_release(e, self);
}

static void callbacks(void) {
    FerriteValue value;
    GIVES(BAD_ARGUMENT, ferrite_new_function(engine, "f", FERRITE_MAX_PARAMETERS + 1, last, NULL, &value));
    define("apply", 2, apply), define("last", FERRITE_MAX_PARAMETERS, last), define("raise", 1, raise);
    define("refuse", 0, refuse), define("forge", 0, forge), define("meddle", 0, meddle), define("stop", 0, stop);
    OK(eval("var caught = f => { try { f() } catch (error) { return error } }", NULL));
    CHECK(evaluates_to("apply.call('a', function (x) { return this + apply(y => y + 'c', x) }, 'b')", "abc"));
    CHECK(evaluates_to("[last.length, last(...'123456789'), last(1)]", "7,7,"));
    CHECK(evaluates_to("for (let i = 0; i < 1000; i++) last({}, meddle(), caught(refuse)); 'no leak'", "no leak"));
    CHECK(evaluates_to("caught(() => apply(raise, Math)) === Math", "true"));
    CHECK(evaluates_to("caught(refuse)", "Error: a host function failed with status 1234"));
    CHECK(evaluates_to("caught(forge)", "Error: a host function failed with status 9"));
    CHECK(evaluates_to("caught(function again() { apply(again) }) instanceof Error", "true"));
    GIVES(INTERRUPTED, eval("caught(() => apply(() => { for (stop();;); }))", NULL));
}

static void limits(void) {
    FerriteValue value;
    GIVES(OUT_OF_MEMORY, eval("(() => { for (let list; ; ) list = [list] })()", NULL));
    CHECK(evaluates_to("try { (function again() { +{ valueOf: again } })() } catch (error) { error.name }", "RangeError"));
    OK(ferrite_set_timeout(engine, 1000000));
    GIVES(INTERRUPTED, eval("for (;;);", NULL));
    OK(ferrite_set_timeout(engine, FERRITE_UNLIMITED));

    GIVES(WRONG_STATE, ferrite_resume(engine, &value));
    OK(ferrite_set_fuel(engine, 100));
    GIVES(PAUSED, ferrite_eval(engine, "", "var n = 0; while (n < 1e4) n++; n", 33, FERRITE_PAUSABLE, &value));
    OK(ferrite_set_fuel(engine, 100));
    GIVES(PAUSED, ferrite_resume(engine, &value));
    OK(ferrite_set_fuel(engine, FERRITE_UNLIMITED));
    OK(ferrite_resume(engine, &value));
    CHECK(shows(value, "10000"));

    static _Alignas(16) char code[64];
    FerriteCodeMemory code_memory = {.size = sizeof code_memory, .write_address = code, .execute_address = code};
    GIVES(BUFFER_TOO_SMALL, ferrite_enable_jit(engine, &code_memory));
}

int main(void) {
    void (*const tests[])(void) = {values, handles, null_pointers, errors, callbacks, limits};
    starting();
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        OK(ferrite_create(memory[0], sizeof memory[0], &CONFIG, &engine));
        tests[index]();
        OK(ferrite_destroy(engine));
    }
    put("the C API's checks pass\n");
    return 0;
}
