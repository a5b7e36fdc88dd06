// What the tests share. A program names the first check that fails.

#include "../examples/linux.h"
#include "ferrite.h"

#define TEXT_OF(token) #token
#define LINE_TEXT(line) TEXT_OF(line)
#define CHECK(condition) \
    if (!(condition)) put(__FILE__ ":" LINE_TEXT(__LINE__) ": " #condition "\n"), leave(1)
#define GIVES(status, call) CHECK((call) == FERRITE_##status)
#define OK(call) GIVES(OK, call)

#define CALLBACK(name) \
    static FerriteStatus name(FerriteEngine *e, void *user, FerriteValue self, const FerriteValue *in, FerriteValue *out)

static FerriteEngine *engine;

static inline void on_fatal(const char *message, size_t length) { put_text(message, length), leave(2); }

static inline FerriteStatus eval(const char *source, FerriteValue *result) {
    return ferrite_eval(engine, "test.js", source, length_of(source), 0, result);
}

static inline bool spells(FerriteText text, const char *expected) {
    size_t same = 0;
    while (same < text.length && text.start[same] == expected[same]) same++;
    return same == text.length && expected[same] == 0;
}

// Whether the value, which this releases, has this text.
static inline bool shows(FerriteValue value, const char *expected) {
    char buffer[100];
    size_t length;
    OK(ferrite_text(engine, value, buffer, sizeof buffer, &length));
    OK(ferrite_release(engine, value));
    return buffer[length] == 0 && spells((FerriteText){buffer, length}, expected);
}

static inline bool evaluates_to(const char *source, const char *expected) {
    FerriteValue value;
    OK(eval(source, &value));
    return shows(value, expected);
}

static inline void define(const char *name, size_t parameter_count, FerriteCallback callback) {
    FerriteValue globals, function;
    OK(ferrite_globals(engine, &globals));
    OK(ferrite_new_function(engine, name, parameter_count, callback, NULL, &function));
    OK(ferrite_set(engine, globals, name, function));
    OK(ferrite_release(engine, function));
    OK(ferrite_release(engine, globals));
}
