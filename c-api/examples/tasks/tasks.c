// An engine in each of several tasks that preempt each other. POSIX's threads, mutex, clock and allocator stand for
// those of an RTOS. Each script awaits timers and a sensor, which its task's main loop serves.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ferrite.h"

enum { TASK_COUNT = 4, STACK_SIZE = 256 << 10 };

static const char SCRIPT[] =
    "const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));\n"
    "(async () => {\n"
    "  let sum = 0;\n"
    "  for (let round = 0; round < 5; round++) {\n"
    "    for (let sample = 0; sample < 2000; sample++) sum += await readSensor();\n"
    "    await sleep(2);\n"
    "  }\n"
    "  return `the mean is ${sum / 10000}`;\n"
    "})()";

typedef struct {
    pthread_t thread;
    int64_t sensor;
    // What settles the reading that the script is waiting for, or zero.
    FerriteValue resolve;
    char report[64];
    char memory[128 << 10];
} Task;

static void lock(void *mutex) { pthread_mutex_lock(mutex); }
static void unlock(void *mutex) { pthread_mutex_unlock(mutex); }
static void deallocate(void *user, void *block, size_t size) { free(block); }

static void *allocate(void *user, size_t size, size_t alignment) {
    return aligned_alloc(alignment, (size + alignment - 1) & -alignment);
}

static void on_fatal(const char *message, size_t length) {
    fprintf(stderr, "%.*s\n", (int)length, message);
    abort();
}

static uint64_t monotonic_ns(void *user) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void check(FerriteStatus status) {
    if (status != FERRITE_OK) fprintf(stderr, "a call failed with status %d\n", (int)status), exit(1);
}

// `readSensor()` starts a reading, and gives its promise.
static FerriteStatus read_sensor(FerriteEngine *engine, void *user, FerriteValue this_value,
                                 const FerriteValue *arguments, FerriteValue *result) {
    Task *task = user;
    FerriteValue reject;
    if (task->resolve != 0) return ferrite_throw(engine, "Error", "the sensor is busy");
    FerriteStatus status = ferrite_new_promise(engine, result, &task->resolve, &reject);
    return status == FERRITE_OK ? ferrite_release(engine, reject) : status;
}

// The script goes on during this, and may start the next reading.
static void finish_reading(FerriteEngine *engine, Task *task) {
    FerriteValue resolve = task->resolve, reading;
    task->resolve = 0;
    check(ferrite_new_integer(engine, task->sensor, &reading));
    check(ferrite_call(engine, resolve, FERRITE_UNDEFINED, &reading, 1, NULL));
    check(ferrite_release(engine, reading));
    check(ferrite_release(engine, resolve));
}

static void *run_task(void *argument) {
    static const FerriteFunction FUNCTIONS[] = {{"readSensor", 0, read_sensor}};
    Task *task = argument;
    FerriteConfig config = {.size = sizeof config, .native_stack_size = STACK_SIZE / 2, .user = task,
                            .monotonic_ns = monotonic_ns, .has_timers = true, .functions = FUNCTIONS, .function_count = 1};
    FerriteEngine *engine;
    FerriteValue promise, report;
    check(ferrite_create(task->memory, sizeof task->memory, &config, &engine));
    check(ferrite_eval(engine, "task.js", SCRIPT, strlen(SCRIPT), 0, &promise));
    for (;;) {
        uint64_t delay;
        while (task->resolve != 0) finish_reading(engine, task);
        check(ferrite_next_timer(engine, &delay));
        if (delay == FERRITE_UNLIMITED) break;
        nanosleep(&(struct timespec){delay / 1000000000, delay % 1000000000}, NULL);
        check(ferrite_run_timers(engine, 0));
    }
    size_t length;
    check(ferrite_promise_result(engine, promise, &report));
    check(ferrite_text(engine, report, task->report, sizeof task->report, &length));
    check(ferrite_destroy(engine));
    return NULL;
}

int main(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Task tasks[TASK_COUNT];
    FerriteSetup setup = {.size = sizeof setup, .fatal = on_fatal, .user = &mutex,
                          .allocate = allocate, .deallocate = deallocate, .lock = lock, .unlock = unlock};
    check(ferrite_init_with(&setup));

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (int index = 0; index < TASK_COUNT; index++) {
        tasks[index].sensor = 20 + index;
        if (pthread_create(&tasks[index].thread, &attributes, run_task, &tasks[index]) != 0) return 1;
    }
    for (int index = 0; index < TASK_COUNT; index++) {
        pthread_join(tasks[index].thread, NULL);
        printf("task %d: %s\n", index, tasks[index].report);
    }
    return 0;
}
