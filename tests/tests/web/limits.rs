//! Runaway scripts through each of the web's APIs end cleanly, and the engine then works again.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ferrite_js::{Engine, Error, FetchRequest, FetchResponse, Host, Source};
use pollster::block_on;

use crate::builder;

const HELPERS: &str = "
    const { subtle } = crypto;
    const large = new Uint8Array(4 << 20);
    const endless = () => new ReadableStream({ pull: controller => controller.enqueue(new Uint8Array(1 << 16)) });
    const key = (algorithm, usage) => subtle.importKey('raw', new Uint8Array(16), algorithm, false, [usage]);";

/// Runs `body` as that of an async function.
fn run(engine: &mut Engine, body: &str) -> Result<(), Error> {
    let outcome = block_on(engine.eval_async(&format!("(async () => {{ {body} }})()")));
    engine.set_fuel(None);
    engine.set_timeout(None);
    assert_eq!(
        block_on(engine.eval_async("new Response(new URL('a:b')).text()")),
        Ok("a:b".to_owned()),
        "{body}"
    );
    outcome
}

fn engine(builder: ferrite_js::Builder) -> Engine {
    let mut engine = builder.build().unwrap();
    engine.run(HELPERS).unwrap();
    engine
}

#[test]
fn fuel_ends_every_endless_loop() {
    let redirect = |_: FetchRequest| async { Ok(FetchResponse::new(302).header("location", "/")) };
    let engine = &mut engine(builder().transport(redirect));
    for body in [
        "await endless().pipeTo(new WritableStream())",
        "for await (const _ of endless().tee()[0].pipeThrough(new TransformStream()));",
        "await endless().pipeThrough(new CompressionStream('gzip')).pipeTo(new WritableStream())",
        "await endless().pipeThrough(new TextDecoderStream('big5')).pipeTo(new WritableStream())",
        "const { port1, port2 } = new MessageChannel(); port2.onmessage = () => port1.postMessage(1);
            port1.postMessage(1); await new Promise(() => {})",
        "const target = new EventTarget(); const fire = () => target.dispatchEvent(new Event('a'));
            target.addEventListener('a', () => queueMicrotask(fire)); fire(); await new Promise(() => {})",
        "const form = new FormData(); form.append('a', 1); form.forEach(() => form.append('a', 1))",
        "new Headers({ *[Symbol.iterator]() { for (;;) yield ['a', 'b'] } })",
        "new URLPattern({ pathname: '/*a*a*a*a*a*a*a*a*b' }).test({ pathname: '/' + 'a'.repeat(200) })",
        "await subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-1', salt: new Uint8Array(), iterations: 2 ** 32 - 1 },
            await key('PBKDF2', 'deriveBits'), 8)",
        "for (;;) await fetch('https://a.test/').catch(() => {})",
    ] {
        engine.set_fuel(Some(150_000));
        assert_eq!(run(engine, body), Err(Error::OutOfFuel), "{body}");
    }
}

/// A clock that stands still until a script calls `startClock`, and then gains a millisecond whenever it is read.
struct SteppingClock(&'static AtomicU64);

impl Host for SteppingClock {
    fn monotonic_ns(&self) -> u64 {
        let step = |now| (now > 0).then_some(now + 1_000_000);
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, step).unwrap_or(0)
    }
}

#[test]
fn the_deadline_ends_one_long_operation_in_its_middle() {
    static NOW: AtomicU64 = AtomicU64::new(0);
    let builder =
        builder().host(SteppingClock(&NOW)).function("startClock", || NOW.store(1, Ordering::Relaxed));
    let engine = &mut engine(builder);
    // Each operation first copies its input. The limit allows that, and a few more looks at the clock.
    engine.set_timeout(Some(Duration::from_secs(1)));
    assert_eq!(run(engine, "startClock(); structuredClone(large)"), Ok(()));
    let limit = Duration::from_nanos(NOW.load(Ordering::Relaxed)) + Duration::from_millis(10);
    for (prepared, operation) in [
        ("0", "subtle.digest('SHA-512', large)"),
        ("await key({ name: 'HMAC', hash: 'SHA-1' }, 'sign')", "subtle.sign('HMAC', prepared, large)"),
        (
            "await key('AES-GCM', 'encrypt')",
            "subtle.encrypt({ name: 'AES-GCM', iv: new Uint8Array(1) }, prepared, large)",
        ),
        (
            "await subtle.generateKey('Ed25519', false, ['sign'])",
            "subtle.sign('Ed25519', prepared.privateKey, large)",
        ),
    ] {
        NOW.store(0, Ordering::Relaxed);
        engine.set_timeout(Some(limit));
        let body =
            format!("const prepared = {prepared}; startClock(); {operation}; globalThis.hasEnded = true");
        assert_eq!(run(engine, &body), Err(Error::Interrupted), "{operation}");
        assert_eq!(engine.eval("globalThis.hasEnded ?? false"), Ok(false), "{operation}");
    }
}

#[test]
fn the_memory_limit_ends_every_greedy_script() {
    let never = |_: FetchRequest| std::future::pending();
    for body in [
        "await new Response(endless()).bytes()",
        "for await (const _ of endless().tee()[0]);",
        "for (let blob = new Blob(['a']); ; ) blob = new Blob([blob, blob])",
        "const { port1, port2 } = new MessageChannel(); for (;;) port1.postMessage(new Uint8Array(1 << 16))",
        // A few bytes that stand for many zeros, again and again.
        "const packer = new CompressionStream('deflate-raw');
            packer.writable.getWriter().write(new Uint8Array(1 << 18));
            const { value } = await packer.readable.getReader().read();
            await new Response(new Blob(Array(200).fill(value)).stream().pipeThrough(new DecompressionStream('deflate-raw'))).bytes()",
        // The blob is shared, but the host's copies of it are not.
        "const body = new Blob([new Uint8Array(1 << 18)]);
            for (let count = 0; count < 100; count++) fetch('https://a.test/', { method: 'PUT', body });
            await new Promise(resolve => setTimeout(resolve))",
    ] {
        let mut engine = builder().memory_limit(6 << 20).transport(never).build().unwrap();
        engine.run(&HELPERS.replace("4 << 20", "0")).unwrap();
        assert_eq!(run(&mut engine, body), Err(Error::OutOfMemory), "{body}");
    }
}

#[test]
fn a_signal_that_lives_long_keeps_no_others_alive() {
    let mut engine = builder().memory_limit(2 << 20).build().unwrap();
    let body = "const { signal } = new AbortController();
        for (let count = 0; count < 300; count++) AbortSignal.any([signal]).kept = new ArrayBuffer(1 << 16)";
    assert_eq!(run(&mut engine, body), Ok(()));
}

#[test]
fn adding_parameters_takes_linear_work() {
    let engine = &mut builder().build().unwrap();
    engine.set_fuel(Some(1_000_000));
    let program = "const url = new URL('a:b'); for (let i = 0; i < 2000; i++) url.searchParams.append('k', 'v'); url.search.length";
    assert_eq!(engine.eval(program), Ok(8000));
}

#[test]
fn no_operation_overflows_the_native_stack() {
    // Each operation is tried at every depth, from the deepest up, until it has room.
    let program = "
        const { subtle } = crypto, data = new Uint8Array(32), curve = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-512' };
        const pair = await subtle.generateKey(curve, true, ['sign', 'verify']);
        const cipher = await subtle.importKey('raw', data, 'AES-GCM', false, ['encrypt']);
        const signature = await subtle.sign(curve, pair.privateKey, data);
        for (const operation of [
            () => subtle.verify(curve, pair.publicKey, signature, data),
            () => subtle.generateKey('Ed25519', true, ['sign']),
            () => subtle.encrypt({ name: 'AES-GCM', iv: data }, cipher, data),
        ]) {
            const dive = () => {
                try { if (Reflect.apply(dive, null, [])) return true } catch {}
                return hasSucceeded(operation());
            };
            if (!dive()) throw new Error('it never had room');
        }";
    let has_succeeded = |cx: &mut ferrite_js::Context, promise: ferrite_js::Value| {
        promise.settled::<ferrite_js::Value>(cx).is_ok()
    };
    let on_small_thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || {
        let mut engine = builder().function("hasSucceeded", has_succeeded).build().unwrap();
        match block_on(engine.run_async(Source::module("main", program))) {
            // At the very deepest, there is no room to look at the promise.
            Err(Error::UnhandledRejection(error)) => assert_eq!(error.name, "RangeError"),
            outcome => assert_eq!(outcome, Ok(())),
        }
    });
    on_small_thread.unwrap().join().unwrap();
}
