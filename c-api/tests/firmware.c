// Uses and misuses what firmware needs: hooks, timers, promises, modules, classes, buffers, pauses and statistics.

#include "check.h"

#define COUNT(items) (sizeof(items) / sizeof *(items))

enum { MAX_HANDLES = 16, MILLISECOND = 1000000 };

static char memory[256 << 10];
static uint64_t now_ns;
static int user_data;

static bool equal(const char *first, const char *second) {
    return spells((FerriteText){first, length_of(first)}, second);
}

static bool last_message_is(const char *expected) {
    FerriteError error;
    OK(ferrite_last_error(engine, &error));
    return spells(error.message, expected) || (put_text(error.message.start, error.message.length), put("\n"), false);
}

static void set_global(const char *name, FerriteValue value) {
    FerriteValue globals;
    OK(ferrite_globals(engine, &globals));
    OK(ferrite_set(engine, globals, name, value));
    OK(ferrite_release(engine, globals));
}

// An allocator that checks how it is used. It starts again when all has been given back.

static _Alignas(64) char heap[8 << 20];
static size_t heap_top, heap_used, heap_limit = SIZE_MAX, lock_count;
static bool is_locked;

static void lock(void *user) {
    CHECK(!is_locked && user == &user_data);
    is_locked = true, lock_count++;
}

static void unlock(void *user) {
    CHECK(is_locked);
    is_locked = false;
}

static void *allocate(void *user, size_t size, size_t alignment) {
    CHECK(is_locked && user == &user_data && size > 0 && alignment <= 16);
    if (size > heap_limit - heap_used) return NULL;
    size_t start = (heap_top + alignment - 1) & -alignment;
    heap_top = start + size, heap_used += size;
    CHECK(heap_top <= sizeof heap);
    return heap + start;
}

static void deallocate(void *user, void *block, size_t size) {
    CHECK(is_locked && (char *)block >= heap && (char *)block + size <= heap + heap_top && size <= heap_used);
    heap_used -= size;
    if (heap_used == 0) heap_top = 0;
}

static void setting_up(void) {
    FerriteSetup setup = {.size = sizeof setup, .fatal = on_fatal, .user = &user_data, .allocate = allocate, .lock = lock};
    GIVES(NULL_POINTER, ferrite_init_with(NULL));
    GIVES(BAD_ARGUMENT, ferrite_init_with(&setup));
    setup.deallocate = deallocate;
    GIVES(BAD_ARGUMENT, ferrite_init_with(&setup));
    setup.unlock = unlock, setup.heap = heap;
    GIVES(BAD_ARGUMENT, ferrite_init_with(&setup));
    setup.heap = NULL;
    OK(ferrite_init_with(&setup));
    GIVES(WRONG_STATE, ferrite_init_with(&setup));
}

// The engine's configuration.

static FerriteValue resolve_reading, reject_reading;

CALLBACK(read_sensor) {
    CHECK(user == &user_data && !is_locked);
    return ferrite_new_promise(e, out, &resolve_reading, &reject_reading);
}

static bool resolve_module(void *user, const char *specifier, const char *referrer, char *name, size_t capacity) {
    CHECK(capacity == FERRITE_MODULE_NAME_CAPACITY);
    if (equal(specifier, "endless")) {
        while (capacity > 0) name[--capacity] = 'x';
        return true;
    }
    if (equal(specifier, "./units")) specifier = equal(referrer, "lib/main") ? "lib/units" : "";
    for (size_t index = 0; (name[index] = specifier[index]); index++) {}
    return name[0] != 0;
}

static FerriteStatus load_module(FerriteEngine *e, void *user, const char *name, FerriteValue *result) {
    static const char *const SOURCES[][2] = {
        {"lib/main", "import { KIB } from './units'; import { pins } from 'board'; export default KIB * pins"},
        {"lib/units", "\xEF\xBB\xBFglobalThis.loads = (globalThis.loads ?? 0) + 1; export const KIB = 1024"},
        {"waits", "export const reading = await readSensor()"},
    };
    for (size_t index = 0; index < COUNT(SOURCES); index++) {
        const char *source = SOURCES[index][1];
        if (equal(name, SOURCES[index][0])) return ferrite_new_string(e, source, length_of(source), result);
    }
    if (equal(name, "board")) return ferrite_eval(e, "", "({ pins: 3 })", 13, 0, result);
    return equal(name, "broken") ? ferrite_throw(e, "Error", "the flash cannot be read") : FERRITE_OK;
}

static uint64_t on_clock(void *user) { return now_ns; }

static const FerriteFunction FUNCTIONS[] = {{"readSensor", 0, read_sensor}};
static const FerriteConfig CONFIG = {
    .size = sizeof CONFIG, .native_stack_size = 64 << 10, .max_handles = MAX_HANDLES, .user = &user_data,
    .monotonic_ns = on_clock, .has_timers = true, .functions = FUNCTIONS, .function_count = COUNT(FUNCTIONS),
    .resolve_module = resolve_module, .load_module = load_module};

static void configuring(void) {
    FerriteEngine *other;
    static char buffer[64 << 10];
    FerriteConfig config = CONFIG;
    config.monotonic_ns = NULL;
    GIVES(BAD_ARGUMENT, ferrite_create(buffer, sizeof buffer, &config, &other));
    config = CONFIG, config.load_module = NULL;
    GIVES(BAD_ARGUMENT, ferrite_create(buffer, sizeof buffer, &config, &other));
    config = CONFIG, config.functions = NULL;
    GIVES(NULL_POINTER, ferrite_create(buffer, sizeof buffer, &config, &other));
    // A program that was built with the header in which `now_ms` came last.
    config.size = offsetof(FerriteConfig, now_ms) + sizeof config.now_ms;
    OK(ferrite_create(buffer, sizeof buffer, &config, &other));
    GIVES(EXCEPTION, ferrite_eval(other, "", "setTimeout", 10, 0, NULL));
    OK(ferrite_destroy(other));
}

static void timers(void) {
    uint64_t delay;
    OK(ferrite_next_timer(engine, &delay));
    CHECK(delay == FERRITE_UNLIMITED);
    OK(eval("var log = [], id = setInterval(() => log.push('tick'), 20);"
            "setTimeout(() => { throw Error('late') }, 30); setTimeout(clearInterval, 50, id)", NULL));
    const struct { uint64_t delay; FerriteStatus status; } turns[] = {{20}, {10, FERRITE_EXCEPTION}, {10}, {10}};
    for (size_t index = 0; index < COUNT(turns); index++) {
        OK(ferrite_run_timers(engine, 0));
        OK(ferrite_next_timer(engine, &delay));
        CHECK(delay == turns[index].delay * MILLISECOND);
        now_ns += delay;
        CHECK(ferrite_run_timers(engine, 0) == turns[index].status);
    }
    OK(ferrite_next_timer(engine, &delay));
    CHECK(delay == FERRITE_UNLIMITED && evaluates_to("log", "tick,tick"));
    GIVES(BAD_ARGUMENT, ferrite_run_timers(engine, FERRITE_MODULE));
    GIVES(NULL_POINTER, ferrite_next_timer(engine, NULL));

    OK(eval("var n = 0; setTimeout(() => { while (n < 1e4) n++ })", NULL));
    OK(ferrite_set_fuel(engine, 100));
    GIVES(PAUSED, ferrite_run_timers(engine, FERRITE_PAUSABLE));
    OK(ferrite_set_fuel(engine, FERRITE_UNLIMITED));
    OK(ferrite_resume(engine, NULL));
    CHECK(evaluates_to("n", "10000"));
}

static void answer(FerriteValue settle, int64_t number) {
    FerriteValue value;
    OK(ferrite_new_integer(engine, number, &value));
    OK(ferrite_call(engine, settle, FERRITE_UNDEFINED, &value, 1, NULL));
    OK(ferrite_release(engine, value));
    OK(ferrite_release(engine, resolve_reading));
    OK(ferrite_release(engine, reject_reading));
}

static void promises(void) {
    FerriteValue promise, value, held[MAX_HANDLES];
    OK(eval("(async () => 2 * await readSensor())()", &promise));
    GIVES(PENDING, ferrite_promise_result(engine, promise, &value));
    answer(resolve_reading, 21);
    OK(ferrite_promise_result(engine, promise, &value));
    CHECK(shows(value, "42") && shows(promise, "[object Promise]"));

    OK(eval("readSensor().catch((code) => { throw Error('fault ' + code) })", &promise));
    answer(reject_reading, 7);
    GIVES(EXCEPTION, ferrite_promise_result(engine, promise, &value));
    CHECK(last_message_is("fault 7"));

    GIVES(EXCEPTION, eval("var hasRun; Promise.resolve().then(() => hasRun = true); throw 1", NULL));
    OK(ferrite_globals(engine, &held[0]));
    OK(ferrite_get(engine, held[0], "hasRun", &value));
    CHECK(shows(value, "undefined"));
    OK(ferrite_run_jobs(engine));
    OK(ferrite_get(engine, held[0], "hasRun", &value));
    CHECK(shows(value, "true"));

    // With two handles left, it takes neither.
    for (int index = 1; index < MAX_HANDLES - 3; index++) OK(ferrite_new_object(engine, &held[index]));
    GIVES(TOO_MANY_HANDLES, ferrite_new_promise(engine, &promise, &resolve_reading, &reject_reading));
    GIVES(NULL_POINTER, ferrite_new_promise(engine, &promise, NULL, &reject_reading));
    OK(ferrite_new_object(engine, &value));
    OK(ferrite_new_object(engine, &value));
}

static void modules(void) {
    FerriteValue exports, value;
    OK(ferrite_import(engine, "lib/main", 0, &exports));
    OK(ferrite_get(engine, exports, "default", &value));
    CHECK(shows(value, "3072"));
    OK(ferrite_eval(engine, "again", "import 'lib/units'", 18, FERRITE_MODULE, NULL));
    CHECK(evaluates_to("loads", "1"));

    OK(eval("var failure = (name) => import(name).catch((error) => error.message.replace(/.*: /, ''))", NULL));
    const char *const FAILURES[][2] = {
        {"failure('./units')", "there is no such module"},
        {"failure('absent')", "there is no such module"},
        {"failure('broken')", "the flash cannot be read"},
        {"failure('board\\0x')", "a module's name cannot have a NUL"},
        {"failure('endless')", "the host's name for it is not UTF-8 text that ends with a NUL"},
    };
    for (size_t index = 0; index < COUNT(FAILURES); index++) {
        OK(eval(FAILURES[index][0], &exports));
        OK(ferrite_promise_result(engine, exports, &value));
        CHECK(shows(value, FAILURES[index][1]));
    }

    OK(eval("import('waits').then((module) => module.reading)", &exports));
    answer(resolve_reading, 5);
    OK(ferrite_promise_result(engine, exports, &value));
    CHECK(shows(value, "5"));
}

// A class whose instances each have a number, and perhaps a handle.

typedef struct { int64_t level; FerriteValue listener; } Pin;

static Pin pins[4096];
static size_t pins_made, pins_finalized;
static const FerriteClass PIN, OTHER = {.size = sizeof OTHER, .name = "Other"};

static void finalize_pin(void *user, void *data) {
    Pin *pin = data;
    CHECK(user == &user_data && pin->listener != 0);
    OK(ferrite_release(engine, pin->listener));
    pin->listener = 0, pins_finalized++;
}

CALLBACK(new_pin) {
    Pin *pin = &pins[pins_made];
    FerriteStatus status = ferrite_integer(e, in[0], &pin->level);
    if (status != FERRITE_OK) return status;
    pin->listener = FERRITE_UNDEFINED, pins_made++;
    return ferrite_new_instance(e, &PIN, pin, out);
}

CALLBACK(get_level) {
    void *pin;
    FerriteStatus status = ferrite_instance_data(e, self, &PIN, &pin);
    return status != FERRITE_OK ? status : ferrite_new_integer(e, ((Pin *)pin)->level, out);
}

CALLBACK(set_level) {
    void *pin;
    FerriteStatus status = ferrite_instance_data(e, self, &PIN, &pin);
    return status != FERRITE_OK ? status : ferrite_integer(e, in[0], &((Pin *)pin)->level);
}

CALLBACK(watch) {
    void *pin;
    FerriteStatus status = ferrite_instance_data(e, self, &PIN, &pin);
    return status != FERRITE_OK ? status : ferrite_duplicate(e, in[0], &((Pin *)pin)->listener);
}

CALLBACK(count_pins) { return ferrite_new_integer(e, pins_made - pins_finalized, out); }

static const FerriteMember PIN_MEMBERS[] = {
    {"level", 0, get_level, FERRITE_GETTER}, {"level", 1, set_level, FERRITE_SETTER}, {"watch", 1, watch, FERRITE_METHOD},
    {"[Symbol.toPrimitive]", 0, get_level, FERRITE_METHOD}, {"count", 0, count_pins, FERRITE_STATIC_METHOD}};
static const FerriteClass PIN = {.size = sizeof PIN, .name = "Pin", .constructor = new_pin, .parameter_count = 1,
                                 .finalize = finalize_pin, .members = PIN_MEMBERS, .member_count = COUNT(PIN_MEMBERS)};

static void classes(void) {
    FerriteValue pin_class, other_class, value, level;
    GIVES(WRONG_STATE, ferrite_new_instance(engine, &PIN, NULL, &value));
    OK(ferrite_new_class(engine, &PIN, &user_data, &pin_class));
    GIVES(WRONG_STATE, ferrite_new_class(engine, &PIN, NULL, &value));
    GIVES(NULL_POINTER, ferrite_new_class(engine, NULL, NULL, &value));
    static const FerriteMember ODD = {"odd", 0, watch, 9};
    GIVES(BAD_ARGUMENT, ferrite_new_class(engine, &(FerriteClass){sizeof PIN, "Odd", .members = &ODD, 1}, NULL, &value));
    OK(ferrite_new_class(engine, &OTHER, NULL, &other_class));
    OK(ferrite_new_instance(engine, &OTHER, NULL, &value));
    set_global("Pin", pin_class), set_global("Other", other_class), set_global("other", value);

    OK(eval("var caught = f => { try { f() } catch (error) { return error } }, kept = new Pin(1)", NULL));
    CHECK(evaluates_to("kept.level += 2, [kept.level, +kept, kept instanceof Pin, Pin.count(), Pin.length]", "3,3,true,1,1"));
    CHECK(evaluates_to("new (class extends Pin { get twice() { return 2 * this.level } })(4).twice", "8"));
    CHECK(evaluates_to("caught(() => kept.watch.call(other))", "TypeError: the value is not an instance of Pin"));
    CHECK(evaluates_to("caught(() => Pin.prototype.level)", "TypeError: the value is not an instance of Pin"));
    CHECK(evaluates_to("caught(() => Pin(1))", "TypeError: Pin must be made with 'new'"));
    CHECK(evaluates_to("caught(() => new Other)", "TypeError: Other has no constructor"));

    OK(ferrite_new_integer(engine, 9, &level));
    OK(ferrite_construct(engine, pin_class, &level, 1, &value));
    CHECK(shows(value, "9"));
    OK(eval("() => {}", &value));
    GIVES(EXCEPTION, ferrite_construct(engine, value, NULL, 0, NULL));
    GIVES(WRONG_TYPE, ferrite_construct(engine, level, NULL, 0, NULL));

    // Each finaliser gives a handle back, or they would run out.
    for (int round = 0; round < 50; round++) {
        OK(eval("new Pin(0).watch(() => {})", NULL));
        OK(ferrite_collect_garbage(engine));
    }
    CHECK(pins_made - pins_finalized == 1);
    OK(eval("for (let i = 0; i < 2000; i++) new Pin(i).more = new Array(50); kept.watch(() => {})", NULL));
    CHECK(pins_finalized > 1000);
    GIVES(NULL_POINTER, ferrite_new_instance(engine, &PIN, (pins[pins_made].listener = FERRITE_NULL, &pins[pins_made++]), NULL));
}

static size_t release_count;

static void release_bytes(void *user, void *start) {
    CHECK(start == user);
    GIVES(WRONG_STATE, eval("1", NULL));
    release_count++;
}

static void buffers(void) {
    static uint8_t frame[9] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    FerriteValue array;
    uint8_t *start;
    size_t length;
    OK(ferrite_lend_bytes(engine, frame + 1, 8, release_bytes, frame + 1, &array));
    OK(ferrite_bytes(engine, array, &start, &length));
    CHECK(start == frame + 1 && length == 8);
    set_global("frame", array);
    CHECK(evaluates_to("var words = new Uint32Array(frame.buffer); words[1] = 0xAB; words[0].toString(16)", "4030201"));
    CHECK(frame[5] == 0xAB && frame[6] == 0);
    GIVES(OUT_OF_MEMORY, eval("frame.buffer.transfer(); (() => { for (let list; ; ) list = [list] })()", NULL));
    CHECK(release_count == 0);
    OK(ferrite_take_bytes(engine, array));
    CHECK(release_count == 1 && evaluates_to("words[0] = 1, [frame.length, words[0]]", "0,") && frame[2] == 2);
    GIVES(WRONG_TYPE, ferrite_take_bytes(engine, array));
    GIVES(NULL_POINTER, ferrite_lend_bytes(engine, NULL, 1, NULL, NULL, &array));

    OK(ferrite_lend_bytes(engine, frame, 9, release_bytes, frame, &array));
    OK(ferrite_release(engine, array));
    OK(ferrite_collect_garbage(engine));
    CHECK(release_count == 2);
    OK(ferrite_lend_bytes(engine, NULL, 0, release_bytes, NULL, &array));
}

static void pauses(void) {
    FerriteValue function, end, value;
    OK(eval("var n, hasEnded = false; (end) => { try { for (n = 0; n < end; ) n++; return n } finally { hasEnded = true } }",
            &function));
    OK(ferrite_new_integer(engine, 10000, &end));
    OK(ferrite_set_fuel(engine, 100));
    GIVES(PAUSED, ferrite_start_call(engine, function, &end, 1, &value));
    OK(ferrite_abandon(engine));
    GIVES(WRONG_STATE, ferrite_resume(engine, &value));
    OK(ferrite_set_fuel(engine, 1000));
    CHECK(evaluates_to("hasEnded", "false"));

    int turns = 0;
    FerriteStatus status = ferrite_start_call(engine, function, &end, 1, &value);
    for (; status == FERRITE_PAUSED; turns++) {
        OK(ferrite_set_fuel(engine, 1000));
        status = ferrite_resume(engine, &value);
    }
    CHECK(status == FERRITE_OK && turns >= 9 && shows(value, "10000"));
}

static void statistics(void) {
    FerriteStats held = {.size = sizeof held}, freed = held, brief = {.size = offsetof(FerriteStats, free_bytes)};
    OK(eval("var block = new Uint8Array(50000)", NULL));
    OK(ferrite_collect_garbage(engine));
    OK(ferrite_stats(engine, &held));
    OK(eval("block = null", NULL));
    OK(ferrite_collect_garbage(engine));
    OK(ferrite_set_fuel(engine, 77));
    OK(ferrite_stats(engine, &freed));
    CHECK(held.live_bytes - freed.live_bytes > 49000 && freed.free_bytes - held.free_bytes > 45000);
    CHECK(freed.peak_bytes > 50000 && freed.allocated_bytes > 50000 && freed.full_collections > held.full_collections);
    CHECK(held.fuel == FERRITE_UNLIMITED && freed.fuel == 77 && freed.size == sizeof freed);
    OK(ferrite_stats(engine, &brief));
    CHECK(brief.live_bytes == freed.live_bytes && brief.free_bytes == 0);
    GIVES(BAD_ARGUMENT, ferrite_stats(engine, &(FerriteStats){0}));
    GIVES(NULL_POINTER, ferrite_stats(engine, NULL));
}

// Wherever the allocator refuses, a call fails and nothing leaks.
static void short_of_heap(void) {
    static const char SOURCE[] = "[new Pin(1).level, readSensor(), import('lib/main'), import('absent').catch(() => {})];"
                                 "try { Pin.prototype.level } catch {} try { new Pin() } catch {}";
    FerriteStatus status = FERRITE_OUT_OF_MEMORY;
    for (heap_limit = 0; status != FERRITE_OK; heap_limit += 16) {
        FerriteValue globals, pin_class;
        CHECK(heap_used == 0 && heap_limit < 32 << 10 && pins_made == pins_finalized);
        pins_made = pins_finalized = 0;
        if (ferrite_create(memory, sizeof memory, &CONFIG, &engine) != FERRITE_OK) continue;
        status = ferrite_new_class(engine, &PIN, &user_data, &pin_class);
        if (status == FERRITE_OK) status = ferrite_globals(engine, &globals);
        if (status == FERRITE_OK) status = ferrite_set(engine, globals, "Pin", pin_class);
        if (status == FERRITE_OK) status = eval(SOURCE, NULL);
        OK(ferrite_destroy(engine));
    }
}

int main(void) {
    void (*const tests[])(void) = {configuring, timers, promises, modules, classes, buffers, pauses, statistics};
    setting_up();
    for (size_t index = 0; index < COUNT(tests); index++) {
        OK(ferrite_create(memory, sizeof memory, &CONFIG, &engine));
        tests[index]();
        OK(ferrite_destroy(engine));
        CHECK(heap_used == 0 && pins_made == pins_finalized);
    }
    CHECK(release_count == 3 && lock_count > 0 && !is_locked);
    short_of_heap();
    put("the checks of what firmware needs pass\n");
    return 0;
}
