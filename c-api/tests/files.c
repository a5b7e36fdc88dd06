// Makes images and precompiled scripts, and runs them from memory that is read-only, as flash is.

#include "check.h"

static char heap[2 << 20], memory[2][256 << 10], written[200];
static _Alignas(PAGE_SIZE) char flash[64 << 10];
static size_t written_length, file_length;

static void on_write(void *user, const char *text, size_t length, bool is_error) {
    for (size_t index = 0; index < length && written_length < sizeof written; index++) written[written_length++] = text[index];
}

// Whether what has been written since the last time starts with `start`.
static bool has_written(const char *start) {
    size_t length = written_length < length_of(start) ? written_length : length_of(start);
    written_length = 0;
    return spells((FerriteText){written, length}, start);
}

CALLBACK(answer) { return ferrite_new_integer(e, 42, out); }

static FerriteStatus load_module(FerriteEngine *e, void *user, const char *name, FerriteValue *result) {
    return ferrite_load_precompiled(e, flash + (name[0] == 'u' ? 1001 : 5000), 1000);
}

static const FerriteFunction FUNCTIONS[] = {{"answer", 0, answer}};
static const FerriteConfig CONFIG = {
    .size = sizeof CONFIG, .native_stack_size = 128 << 10, .write = on_write, .functions = FUNCTIONS, .function_count = 1,
    .load_module = load_module};

// Puts the bytes of `array` at `offset` in the flash.
static void burn(FerriteValue array, size_t offset) {
    uint8_t *bytes;
    OK(ferrite_bytes(engine, array, &bytes, &file_length));
    CHECK(offset + file_length <= sizeof flash);
    protect(flash, sizeof flash, READ_WRITE);
    for (size_t index = 0; index < file_length; index++) flash[offset + index] = bytes[index];
    protect(flash, sizeof flash, READ_ONLY);
    OK(ferrite_release(engine, array));
}

static void damage(void) {
    protect(flash, sizeof flash, READ_WRITE);
    flash[file_length / 2] ^= 1;
}

static FerriteStatus preinitialize(const char *source, FerriteValue *image) {
    return ferrite_preinitialize(engine, "setup.js", source, length_of(source), 0, sizeof memory[1], image);
}

static FerriteStatus start(const FerriteConfig *config, uint32_t flags, FerriteEngine **started) {
    return ferrite_create_from_image(memory[1], sizeof memory[1], config, flash, file_length, flags, started);
}

static void images(void) {
    FerriteEngine *maker = engine, *started;
    FerriteValue image;
    FerriteError error;
    GIVES(EXCEPTION, preinitialize("\nanswer()", &image));
    OK(ferrite_last_error(engine, &error));
    CHECK(spells(error.file, "setup.js") && error.line == 2);
    GIVES(WRONG_STATE, ferrite_last_thrown(engine, &image));
    OK(preinitialize("Math.random()", &image));
    CHECK(has_written("warning: the sources used randomness"));

    OK(preinitialize("let sum = 0; for (let i = 0; i < 1e5; i++) sum += [i].length; var ask = answer, main = () => sum + ask()",
                     &image));
    burn(image, 0);
    for (uint32_t flags = 0; flags <= FERRITE_TRUSTED; flags += FERRITE_TRUSTED) {
        FerriteStats stats = {.size = sizeof stats};
        OK(start(&CONFIG, flags, &engine));
        OK(ferrite_stats(engine, &stats));
        bool has_run_its_source = stats.allocated_bytes > 1000000;
        CHECK(has_run_its_source == (flags == 0) && evaluates_to("main()", "100042"));
        OK(ferrite_destroy(engine));
    }
    engine = maker;

    FerriteConfig lacking = CONFIG;
    lacking.function_count = 0;
    GIVES(BAD_FILE, start(&lacking, FERRITE_TRUSTED, &started));
    CHECK(has_written("the image needs the host function answer"));
    GIVES(BAD_ARGUMENT, start(&CONFIG, FERRITE_MODULE, &started));
    GIVES(NULL_POINTER, ferrite_create_from_image(memory[1], sizeof memory[1], &CONFIG, NULL, 1, 0, &started));
    damage();
    GIVES(BAD_FILE, start(&CONFIG, FERRITE_TRUSTED, &started));
}

static FerriteStatus precompile(const char *name, const char *source, uint32_t flags, size_t offset) {
    FerriteValue file;
    FerriteStatus status = ferrite_precompile(engine, name, source, length_of(source), flags, &file);
    if (status == FERRITE_OK) burn(file, offset);
    return status;
}

static void precompiled_scripts(void) {
    FerriteValue value;
    FerriteError error;
    GIVES(SYNTAX_ERROR, precompile("bad.js", "let let", 0, 0));
    OK(precompile("app.js", "function fail() {\n  return null.x;\n}\nvar n = 0; while (n < 1e4) n++; n + answer()",
                  FERRITE_OMIT_SOURCE, 0));
    OK(ferrite_set_fuel(engine, 1000));
    // The slot goes on past the file's end.
    GIVES(PAUSED, ferrite_eval_precompiled(engine, flash, sizeof flash, FERRITE_PAUSABLE, &value));
    OK(ferrite_set_fuel(engine, FERRITE_UNLIMITED));
    OK(ferrite_resume(engine, &value));
    CHECK(shows(value, "10042") && evaluates_to("`${fail}`.includes('null')", "false"));
    GIVES(EXCEPTION, eval("fail()", NULL));
    OK(ferrite_last_error(engine, &error));
    CHECK(spells(error.file, "app.js") && error.line == 2);
    GIVES(BAD_FILE, ferrite_eval_precompiled(engine, flash, file_length - 1, 0, NULL));
    OK(ferrite_last_error(engine, &error));
    CHECK(spells(error.message, "the precompiled script is cut short"));
    GIVES(BAD_ARGUMENT, ferrite_eval_precompiled(engine, flash, file_length, FERRITE_MODULE, NULL));
    GIVES(NULL_POINTER, ferrite_eval_precompiled(engine, NULL, 1, 0, NULL));

    OK(precompile("units", "export const twice = (n) => 2 * n", FERRITE_MODULE, 1001));
    OK(precompile("main", "import { twice } from 'units'; export default [twice(4), twice]", FERRITE_MODULE, 2001));
    OK(ferrite_eval_precompiled(engine, flash + 2001, 1000, 0, &value));
    OK(ferrite_get(engine, value, "default", &value));
    CHECK(shows(value, "8,(n) => 2 * n"));
    GIVES(EXCEPTION, ferrite_import(engine, "erased", 0, NULL));
}

static void damaged_scripts(void) {
    OK(precompile("app.js", "globalThis.hasRun = true", 0, 0));
    damage();
    GIVES(BAD_FILE, ferrite_eval_precompiled(engine, flash, file_length, 0, NULL));
    CHECK(evaluates_to("typeof hasRun", "undefined"));
}

static void source_in_place(void) {
    static char source[sizeof memory[0]] = "var kept = () => 7";
    for (size_t index = length_of(source); index < sizeof source; index++) source[index] = ' ';
    GIVES(OUT_OF_MEMORY, ferrite_eval(engine, "large.js", source, sizeof source, 0, NULL));
    OK(ferrite_eval(engine, "large.js", source, sizeof source, FERRITE_IN_PLACE, NULL));
    CHECK(evaluates_to("kept()", "7"));
}

int main(void) {
    void (*const tests[])(void) = {images, precompiled_scripts, damaged_scripts, source_in_place};
    OK(ferrite_init(heap, sizeof heap, on_fatal));
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        OK(ferrite_create(memory[0], sizeof memory[0], &CONFIG, &engine));
        tests[index]();
        OK(ferrite_destroy(engine));
    }
    put("the checks of images and precompiled scripts pass\n");
    return 0;
}
