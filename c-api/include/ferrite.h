// Ferrite, a JavaScript engine that needs no operating system. `c-api/header` generates this file.
//
// - Every function gives a FerriteStatus, and writes its results only if that is FERRITE_OK.
// - A null pointer is FERRITE_NULL_POINTER, unless the function says that it may be null. Any other
//   pointer must be aligned, and valid for what the function does with it.
// - Text is UTF-8. A name ends with a NUL; other text comes with its length.
// - A FerriteValue that a function gives is yours, until you pass it to ferrite_release.
// - An engine may move between threads, but only ferrite_interrupt may overlap another call on it.
// - Doubles go by pointer, because some bare targets pass them in other registers than C does.

#ifndef FERRITE_H
#define FERRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most parameters that a callback can have.
#define FERRITE_MAX_PARAMETERS 7

// The least heap that `ferrite_init` takes.
#define FERRITE_MIN_HEAP_SIZE 6144

// The image is trusted as an executable is. If a library with the same version and language features made it, the engine
// copies its heap and runs nothing, and its bytecode stays where it is. Its checksum finds damage, but not forgery.
#define FERRITE_TRUSTED 8

// The least heap, given to `ferrite_init`, with which the JIT can be turned on. Each engine's JIT takes at most
// half of the heap's size.
#define FERRITE_MIN_JIT_HEAP_SIZE 4194304

// Lifts a limit, which is how an engine starts.
#define FERRITE_UNLIMITED 18446744073709551615ull

// The `capacity` that `resolve_module` gets.
#define FERRITE_MODULE_NAME_CAPACITY 256

// Leaves the source out of the file. Errors still give the file, the line and the column.
#define FERRITE_OMIT_SOURCE 32

// The source is a module, and its result is its namespace. Its imports come from `load_module`.
#define FERRITE_MODULE 1

// When the fuel is spent, give `FERRITE_PAUSED` instead of ending the run. Not inside a callback.
#define FERRITE_PAUSABLE 2

// The source stays in place and unchanged until `ferrite_destroy`, in flash for one, so the engine makes no copy of it.
#define FERRITE_IN_PLACE 16

// A heap and a global scope.
typedef struct FerriteEngine FerriteEngine;

// How a call ended. After any of these the engine can be used again. More may be added.
typedef int32_t FerriteStatus;

// Tells you that the engine has let go of `data`. It can come during any call on the engine, so of the functions that
// take that engine, it may call only `ferrite_release`.
typedef void (*FerriteFinalize)(void *user, void *data);

// A handle to a value of one engine. Zero is never one.
typedef uint64_t FerriteValue;

// A function that scripts can call, and that may call the engine in turn.
//
// `this_value` and the arguments are released when it returns. So is `*result`, which starts undefined:
// to return a value that you keep, use `ferrite_duplicate`. To throw, return what `ferrite_throw` or any
// other failed call gave.
typedef FerriteStatus (*FerriteCallback)(FerriteEngine *engine, void *user, FerriteValue this_value, const FerriteValue *arguments, FerriteValue *result);

// What a member of a class is.
typedef int32_t FerriteMemberKind;

// A name such as `[Symbol.iterator]` means that symbol.
typedef struct {
  const char *name;
  size_t parameter_count;
  // It gets the instance as `this_value`, for `ferrite_instance_data`.
  FerriteCallback callback;
  FerriteMemberKind kind;
} FerriteMember;

// Describes a class. It has to stay in place and unchanged for as long as any engine has the class.
typedef struct {
  // `sizeof(FerriteClass)`.
  size_t size;
  const char *name;
  // What `new` calls. Its result comes from `ferrite_new_instance`. If it is null, only C can make instances.
  FerriteCallback constructor;
  size_t parameter_count;
  // Called once for each instance, when it is collected or its engine is destroyed. It may be null.
  FerriteFinalize finalize;
  const FerriteMember *members;
  size_t member_count;
} FerriteClass;

// One of a table of functions. The fields are as the parameters of `ferrite_new_function`.
typedef struct {
  const char *name;
  size_t parameter_count;
  FerriteCallback callback;
} FerriteFunction;

// Zero it, set `size`, and then set what you need. No hook but `load_module` may call the engine.
typedef struct {
  // `sizeof(FerriteConfig)`.
  size_t size;
  // How much of the caller's stack a call may use; past that, a script gets a RangeError. Required.
  size_t native_stack_size;
  // How many values you can hold at once. Zero means 64.
  uint32_t max_handles;
  // Bits that scripts cannot guess. They seed `Math.random`, hashes and the JIT's hardening.
  uint64_t random_seed;
  // Passed to each hook.
  void *user;
  // Shows a piece of what `print` or `console` wrote. They are defined only if this is set.
  void (*write)(void *user, const char *text, size_t length, bool is_error);
  // Nanoseconds on a clock that never goes back. Timeouts need it.
  uint64_t (*monotonic_ns)(void *user);
  // Milliseconds since 1970 in UTC, for `Date`.
  int64_t (*now_ms)(void *user);
  // Defines `setTimeout`, `setInterval`, `clearTimeout`, `clearInterval` and `queueMicrotask`. They need
  // `monotonic_ns`, and calls of `ferrite_run_timers`.
  bool has_timers;
  // Compiles all the functions of a script before any of it runs, so that none can run out of memory at its first call.
  bool compiles_at_start;
  // Global functions, which get `user`. Unlike those of `ferrite_new_function`, an image can name them.
  const FerriteFunction *functions;
  size_t function_count;
  // Writes the one name of the module that `specifier` means in `referrer`, with a NUL, or gives false. Without this
  // hook, a specifier is the name. With an empty `referrer`, `specifier` names source that you have just given.
  bool (*resolve_module)(void *user, const char *specifier, const char *referrer, char *name, size_t capacity);
  // Gives a module the first time that it is imported: a string with its source, or an object whose properties are
  // its exports; or see `ferrite_load_precompiled`. It may call the engine, and returns as a `FerriteCallback` does.
  FerriteStatus (*load_module)(FerriteEngine *engine, void *user, const char *name, FerriteValue *result);
} FerriteConfig;

// Text with no NUL after it.
typedef struct {
  const char *start;
  size_t length;
} FerriteText;

// What is known of an error. The rest is empty or zero.
typedef struct {
  // Such as `TypeError`.
  FerriteText name;
  FerriteText message;
  FerriteText file;
  // These count from one.
  uint32_t line;
  uint32_t column;
} FerriteError;

// Memory for machine code, which nothing else may use until the engine is destroyed or given other.
//
// Either map it twice, once writable and once executable; or map it once, and change the protection
// of its pages in the two hooks. No code runs between them.
typedef struct {
  // `sizeof(FerriteCodeMemory)`.
  size_t size;
  // Where the first byte is written, aligned to 16.
  void *write_address;
  // Where it runs, aligned likewise.
  void *execute_address;
  size_t capacity;
  // Passed to the hooks, which may not call the engine.
  void *user;
  // Makes these bytes writable. It may be null.
  void (*begin_write)(void *user, size_t offset, size_t length);
  // Makes them executable again. It may be null.
  void (*end_write)(void *user, size_t offset, size_t length);
  // For testing a port: compiles all code at once, in both tiers, however little it runs.
  bool is_eager;
} FerriteCodeMemory;

// Reports that the library cannot go on. It must not return.
typedef void (*FerriteFatal)(const char *message, size_t length);

// What all engines share. Zero it, set `size`, and then set what you need. The hooks may not call the library.
typedef struct {
  // `sizeof(FerriteSetup)`.
  size_t size;
  // Memory for what is not a script's data, which the library keeps for ever. It is null if `allocate` is set.
  void *heap;
  // Its size, which is at least `FERRITE_MIN_HEAP_SIZE`. With `allocate`, only the JIT heeds it.
  size_t heap_size;
  // As for `ferrite_init`.
  FerriteFatal fatal;
  // Passed to the hooks below.
  void *user;
  // Your allocator, in place of `heap`. It gives null if it has no room. `alignment` is a power of two, and `size`
  // is not zero. Set both of these or neither. They are called with the lock held.
  void *(*allocate)(void *user, size_t size, size_t alignment);
  void (*deallocate)(void *user, void *block, size_t size);
  // Keeps all other tasks that use the library out, until `unlock`. Set both of these or neither.
  //
  // It is held briefly, never twice at once and never while a script runs, so it can be a mutex or can stop the
  // scheduler. Without it the library spins, which can hang if one task preempts another; and on a processor with no
  // compare-and-swap, only one task may use the library.
  void (*lock)(void *user);
  void (*unlock)(void *user);
} FerriteSetup;

// What an engine has done since it was made. Set `size` before you ask.
typedef struct {
  // `sizeof(FerriteStats)`.
  size_t size;
  // The bytes in use. It is exact after `ferrite_collect_garbage`, and otherwise includes some garbage.
  uint64_t live_bytes;
  // The bytes that the engine's buffer leaves for more.
  uint64_t free_bytes;
  // The most that values and the compiler's scratch have taken at once.
  uint64_t peak_bytes;
  // All that has ever been allocated for values.
  uint64_t allocated_bytes;
  // Collections, minor and full.
  uint64_t collections;
  uint64_t full_collections;
  // The longest that the collector has held a script up. It needs `monotonic_ns`.
  uint64_t longest_pause_ns;
  // The fuel that is left, or `FERRITE_UNLIMITED`.
  uint64_t fuel;
} FerriteStats;

// What `ferrite_type_of` gives.
typedef int32_t FerriteType;

#define FERRITE_METHOD 0

#define FERRITE_GETTER 1

// Its `parameter_count` has to be 1.
#define FERRITE_SETTER 2

#define FERRITE_STATIC_METHOD 3

// This and `FERRITE_NULL` serve in any engine, and need no release.
#define FERRITE_UNDEFINED 1

#define FERRITE_NULL 2

#define FERRITE_OK 0

// The fuel is spent. Add some, and call `ferrite_resume`.
#define FERRITE_PAUSED 1

// The source is not valid, so none of it ran.
#define FERRITE_SYNTAX_ERROR 2

// Something was thrown and not caught, or a promise was rejected with no handler.
#define FERRITE_EXCEPTION 3

#define FERRITE_OUT_OF_MEMORY 4

// The timeout passed, or `ferrite_interrupt` was called.
#define FERRITE_INTERRUPTED 5

#define FERRITE_OUT_OF_FUEL 6

// A value is not of the type that the function needs.
#define FERRITE_WRONG_TYPE 7

#define FERRITE_NULL_POINTER 8

// A value was released, belongs to another engine or was never given out; or the engine is destroyed.
#define FERRITE_BAD_HANDLE 9

// Text that is not UTF-8, an unknown flag, or a number that is out of range.
#define FERRITE_BAD_ARGUMENT 10

// All of the engine's handles are in use.
#define FERRITE_TOO_MANY_HANDLES 11

#define FERRITE_BUFFER_TOO_SMALL 12

// The call is not allowed now: before `ferrite_init`, inside a callback, or with no paused run.
#define FERRITE_WRONG_STATE 13

// This build of the library leaves that out.
#define FERRITE_UNSUPPORTED 14

// The promise has not settled yet.
#define FERRITE_PENDING 15

// An image or a precompiled script is damaged, does not suit this engine, or cannot be made.
#define FERRITE_BAD_FILE 16

#define FERRITE_TYPE_UNDEFINED 0

#define FERRITE_TYPE_NULL 1

#define FERRITE_TYPE_BOOLEAN 2

#define FERRITE_TYPE_NUMBER 3

#define FERRITE_TYPE_STRING 4

#define FERRITE_TYPE_SYMBOL 5

#define FERRITE_TYPE_BIGINT 6

#define FERRITE_TYPE_OBJECT 7

#define FERRITE_TYPE_FUNCTION 8

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A `Uint8Array` over your own bytes, with no copy. They can have any alignment. Nothing else, DMA included, may touch
// them during a call on the engine.
//
// The loan ends at `ferrite_take_bytes`, when the array's buffer is collected, or if this call fails. Then `release` is
// called, once, with `user` and `start`. It may be null.
FerriteStatus ferrite_lend_bytes(FerriteEngine *engine, void *start, size_t length, FerriteFinalize release, void *user, FerriteValue *result);

// Ends the loan of what `ferrite_lend_bytes` gave. Any view that a script has kept is then empty. No script and no
// limit can prevent it. The handle stays yours.
FerriteStatus ferrite_take_bytes(FerriteEngine *engine, FerriteValue array);

// Makes a class, once for each engine, and gives its constructor. Put that in the global object or in a module with
// `ferrite_set`. Scripts can extend it. Its callbacks and its finaliser get `user`.
FerriteStatus ferrite_new_class(FerriteEngine *engine, const FerriteClass *description, void *user, FerriteValue *result);

// An instance that owns `data`. If the engine has the class, `data` is finalised once even if this fails; if it has
// not, that is `FERRITE_WRONG_STATE`.
FerriteStatus ferrite_new_instance(FerriteEngine *engine, const FerriteClass *description, void *data, FerriteValue *result);

// The data of an instance. Any other value is `FERRITE_WRONG_TYPE`, which a callback can return to throw a TypeError.
FerriteStatus ferrite_instance_data(FerriteEngine *engine, FerriteValue value, const FerriteClass *description, void **data);

// Makes an engine, all of whose scripts' data lies in `buffer`. That must stay in place and unused
// until `ferrite_destroy`, and its size is the memory limit.
FerriteStatus ferrite_create(void *buffer, size_t size, const FerriteConfig *config, FerriteEngine **engine);

// Ends an engine and all its values, which finalises them. The buffer is yours again.
FerriteStatus ferrite_destroy(FerriteEngine *engine);

// Describes why the engine's last failed call failed, if its status does not say it all. The text lasts
// until another call on the engine fails, or runs a script.
FerriteStatus ferrite_last_error(FerriteEngine *engine, FerriteError *error);

// The value that the last failed call threw; `FERRITE_WRONG_STATE` if it threw none.
FerriteStatus ferrite_last_thrown(FerriteEngine *engine, FerriteValue *thrown);

// For a callback to return: throws a new error, whose `name` is `TypeError` or any other.
FerriteStatus ferrite_throw(FerriteEngine *engine, const char *name, const char *message);

// For a callback to return: throws `value`, which stays yours.
FerriteStatus ferrite_throw_value(FerriteEngine *engine, FerriteValue value);

// Makes a function, which `ferrite_set` can then put in the global object or any other. The callback
// gets exactly `parameter_count` arguments: extra ones are dropped, and missing ones are undefined.
FerriteStatus ferrite_new_function(FerriteEngine *engine, const char *name, size_t parameter_count, FerriteCallback callback, void *user, FerriteValue *result);

// As `ferrite_create`, but the engine starts in the state of an image, which has to stay in place and unchanged until
// `ferrite_destroy`. `config` must have every function that the image was made with.
//
// `flags` is zero or `FERRITE_TRUSTED`. Unless its heap is copied, the image's sources run again, with no limit on
// their time. Why it failed, if the status does not say it all, goes to the `write` hook.
FerriteStatus ferrite_create_from_image(void *buffer, size_t size, const FerriteConfig *config, const void *image, size_t length, uint32_t flags, FerriteEngine **engine);

// Makes an image, on the machine that builds your firmware, and gives it as a `Uint8Array`. It runs the source in a new
// engine with the configuration of `engine`, and takes `memory_limit` bytes of the heap for that. The source may not call a
// host function, print or set a timer. Warnings go to the `write` hook. `flags` is zero or `FERRITE_MODULE`.
FerriteStatus ferrite_preinitialize(FerriteEngine *engine, const char *name, const char *source, size_t length, uint32_t flags, size_t memory_limit, FerriteValue *result);

// Compiles hot code to x86-64 or AArch64 from now on. The floating-point registers must be on, and saved
// wherever threads are switched. The library keeps the instruction cache up to date.
FerriteStatus ferrite_enable_jit(FerriteEngine *engine, const FerriteCodeMemory *memory);

// The size of the machine code that is live.
FerriteStatus ferrite_code_size(FerriteEngine *engine, size_t *bytes);

// Limits the work of all later runs together. A unit is about one call or one turn of a loop.
FerriteStatus ferrite_set_fuel(FerriteEngine *engine, uint64_t fuel);

// Limits the time of each later run. The engine's configuration must have `monotonic_ns`.
FerriteStatus ferrite_set_timeout(FerriteEngine *engine, uint64_t nanoseconds);

// Ends the current run, or the next if there is none. It only sets a flag, so any thread or interrupt
// handler may call it while the engine exists.
FerriteStatus ferrite_interrupt(const FerriteEngine *engine);

// Runs the module that `specifier` names, unless it has been imported before, and gives its namespace. In all else it is
// as `ferrite_eval`. `flags` is zero or `FERRITE_PAUSABLE`.
//
// If a top-level `await` is still waiting when no job is left, that is `FERRITE_EXCEPTION`. To wait for such a module,
// evaluate `import(specifier)`, which gives a promise.
FerriteStatus ferrite_import(FerriteEngine *engine, const char *specifier, uint32_t flags, FerriteValue *result);

// Compiles source, runs none of it, and gives a `Uint8Array` with the file that `ferrite --precompile` would write. That
// suits any processor and any profile of this version of Ferrite. `flags` are from `FERRITE_MODULE` and
// `FERRITE_OMIT_SOURCE`.
FerriteStatus ferrite_precompile(FerriteEngine *engine, const char *name, const char *source, size_t length, uint32_t flags, FerriteValue *result);

// As `ferrite_eval`, for a precompiled script or module. It runs where it lies, so it has to stay in place and unchanged
// until `ferrite_destroy`. `length` may go on past its end, as a slot of flash does. `flags` is zero or
// `FERRITE_PAUSABLE`.
//
// A file that is damaged or for another version is `FERRITE_BAD_FILE`. Its checksum does not find forgery, so it must be
// trusted as an executable is.
FerriteStatus ferrite_eval_precompiled(FerriteEngine *engine, const void *file, size_t length, uint32_t flags, FerriteValue *result);

// For `load_module` to return: the module is this file, which is as for `ferrite_eval_precompiled`.
FerriteStatus ferrite_load_precompiled(FerriteEngine *engine, const void *file, size_t length);

// A pending promise, and the two functions that settle it. A callback can return the promise, and keep the functions.
// When the answer has come, `ferrite_call` one with it, which also runs the code that was waiting.
FerriteStatus ferrite_new_promise(FerriteEngine *engine, FerriteValue *promise, FerriteValue *resolve, FerriteValue *reject);

// The value that a promise is fulfilled with, or `FERRITE_PENDING`. A rejection is `FERRITE_EXCEPTION`, with its reason
// as the last error. A value that is not a promise gives itself.
FerriteStatus ferrite_promise_result(FerriteEngine *engine, FerriteValue promise, FerriteValue *result);

// Runs the promise jobs that an exception left queued. A paused run is abandoned first.
FerriteStatus ferrite_run_jobs(FerriteEngine *engine);

// Runs source, and then promise jobs until none is left. A paused run is abandoned first. `name` is
// for errors, and `result` may be null.
FerriteStatus ferrite_eval(FerriteEngine *engine, const char *name, const char *source, size_t length, uint32_t flags, FerriteValue *result);

// Calls a function, and then runs jobs as `ferrite_eval` does. A paused run stays paused, and the jobs wait
// for it. `result` may be null.
FerriteStatus ferrite_call(FerriteEngine *engine, FerriteValue function, FerriteValue this_value, const FerriteValue *arguments, size_t count, FerriteValue *result);

// As `ferrite_call`, with `new`.
FerriteStatus ferrite_construct(FerriteEngine *engine, FerriteValue constructor, const FerriteValue *arguments, size_t count, FerriteValue *result);

// Calls a function as a run that gives `FERRITE_PAUSED` when the fuel is spent. `this` is undefined, so bind a method.
// A paused run is abandoned first. `result` may be null. Not inside a callback.
FerriteStatus ferrite_start_call(FerriteEngine *engine, FerriteValue function, const FerriteValue *arguments, size_t count, FerriteValue *result);

// Ends the paused run, if there is one, as a limit would: no `finally` block and no job runs.
FerriteStatus ferrite_abandon(FerriteEngine *engine);

// Goes on with the run that gave `FERRITE_PAUSED`. `result` may be null.
FerriteStatus ferrite_resume(FerriteEngine *engine, FerriteValue *result);

// Gives the library its heap, once and for ever. All engines share it, for what is not a script's data.
//
// `fatal` is called on a bug in Ferrite. If it is null, the library spins. A full heap is not fatal: it gives
// `FERRITE_OUT_OF_MEMORY`.
FerriteStatus ferrite_init(void *heap, size_t size, FerriteFatal fatal);

// In place of `ferrite_init`, with your own lock or allocator. It comes before any other task uses the library.
FerriteStatus ferrite_init_with(const FerriteSetup *setup);

// Fills `stats`. Not inside a callback.
FerriteStatus ferrite_stats(FerriteEngine *engine, FerriteStats *stats);

// Frees all garbage now, finalises what is among it, and compacts the heap. Not inside a callback.
FerriteStatus ferrite_collect_garbage(FerriteEngine *engine);

// How long it is until the next timer is due: zero if it is due now, and `FERRITE_UNLIMITED` if none is set. Ask again
// after any call that runs a script.
FerriteStatus ferrite_next_timer(FerriteEngine *engine, uint64_t *nanoseconds);

// Fires the timers that are due, each as a run. It stops at the first that fails, and the others stay due. With
// `FERRITE_PAUSABLE` it fires at most one. Timers wait while a run is paused.
FerriteStatus ferrite_run_timers(FerriteEngine *engine, uint32_t flags);

// Gives up a handle.
FerriteStatus ferrite_release(FerriteEngine *engine, FerriteValue value);

// Another handle to the same value.
FerriteStatus ferrite_duplicate(FerriteEngine *engine, FerriteValue value, FerriteValue *result);

// The global object. It has `var` and function declarations, but not `let`, `const` or `class`.
FerriteStatus ferrite_globals(FerriteEngine *engine, FerriteValue *result);

FerriteStatus ferrite_new_boolean(FerriteEngine *engine, bool truth, FerriteValue *result);

// A number, or a BigInt if it is further from zero than 2^53 - 1.
FerriteStatus ferrite_new_integer(FerriteEngine *engine, int64_t integer, FerriteValue *result);

FerriteStatus ferrite_new_number(FerriteEngine *engine, const double *number, FerriteValue *result);

FerriteStatus ferrite_new_string(FerriteEngine *engine, const char *text, size_t length, FerriteValue *result);

FerriteStatus ferrite_new_object(FerriteEngine *engine, FerriteValue *result);

FerriteStatus ferrite_new_array(FerriteEngine *engine, FerriteValue *result);

// A `Uint8Array` of zeros. Fill it through `ferrite_bytes`.
FerriteStatus ferrite_new_bytes(FerriteEngine *engine, size_t length, FerriteValue *result);

FerriteStatus ferrite_type_of(FerriteEngine *engine, FerriteValue value, FerriteType *result);

FerriteStatus ferrite_boolean(FerriteEngine *engine, FerriteValue value, bool *result);

// Reads a whole number or a BigInt that fits.
FerriteStatus ferrite_integer(FerriteEngine *engine, FerriteValue value, int64_t *result);

FerriteStatus ferrite_number(FerriteEngine *engine, FerriteValue value, double *result);

// Writes any value as a template literal would, and a NUL. `*length` gets the length without the NUL,
// also with `FERRITE_BUFFER_TOO_SMALL`; `buffer` may be null if `capacity` is zero.
FerriteStatus ferrite_text(FerriteEngine *engine, FerriteValue value, char *buffer, size_t capacity, size_t *length);

// The bytes of an `ArrayBuffer` or of a view on one, in place. They last until the next call on the engine.
FerriteStatus ferrite_bytes(FerriteEngine *engine, FerriteValue value, uint8_t **start, size_t *length);

// `holder[name]`.
FerriteStatus ferrite_get(FerriteEngine *engine, FerriteValue holder, const char *name, FerriteValue *result);

// `holder[index]`.
FerriteStatus ferrite_get_index(FerriteEngine *engine, FerriteValue holder, uint32_t index, FerriteValue *result);

// `holder[name] = value`, as in strict code. `value` stays yours.
FerriteStatus ferrite_set(FerriteEngine *engine, FerriteValue holder, const char *name, FerriteValue value);

// `holder[index] = value`, as in strict code. `value` stays yours.
FerriteStatus ferrite_set_index(FerriteEngine *engine, FerriteValue holder, uint32_t index, FerriteValue value);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FERRITE_H */
