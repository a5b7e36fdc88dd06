//! The macros, handles inside the host's data, and buffers that the host owns.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use ferrite_js::{
    Builder, Bytes, Context, Engine, Error, FromJs, Function, HostBuffer, IntoJs, Iter, Rest, Result, Shared,
    Source, Trace, Tracer, Value,
};
use pollster::block_on;

#[derive(Trace)]
struct Listener {
    function: Function,
    is_once: bool,
}

#[derive(Default, Trace)]
struct Emitter {
    listeners: RefCell<HashMap<String, Vec<Listener>>>,
}

/// Calls its listeners.
#[ferrite_js::class]
impl Emitter {
    const MAX_LISTENERS: u32 = 10;

    fn new() -> Self {
        Self::default()
    }

    fn on(&self, event: String, function: Function, is_once: Option<bool>) {
        let listener = Listener { function, is_once: is_once == Some(true) };
        self.listeners.borrow_mut().entry(event).or_default().push(listener);
    }

    /// Gives how many there were.
    ///
    /// They can use this emitter.
    fn emit(&self, cx: &mut Context, event: &str, args: Rest<Value>) -> Result<usize> {
        let mut functions = Vec::new();
        if let Some(listeners) = self.listeners.borrow_mut().get_mut(event) {
            functions.extend(listeners.iter().map(|listener| listener.function.clone()));
            listeners.retain(|listener| !listener.is_once);
        }
        functions.iter().try_for_each(|function| function.call::<()>(cx, args.clone()))?;
        Ok(functions.len())
    }

    fn clear(&mut self) {
        self.listeners.get_mut().clear();
    }

    #[js(symbol = "iterator")]
    fn events(&self) -> Iter<Vec<String>> {
        let mut events: Vec<_> = self.listeners.borrow().keys().cloned().collect();
        events.sort();
        Iter(events)
    }
}

#[derive(Trace)]
struct Socket {
    emitter: Emitter,
    label: String,
}

#[ferrite_js::class(extends = emitter)]
impl Socket {
    #[js(constructor)]
    fn open(label: String) -> Self {
        Self { emitter: Emitter::default(), label }
    }

    #[js(getter)]
    fn peer_name(&self) -> &str {
        &self.label
    }

    #[js(setter)]
    fn set_peer_name(&mut self, label: String) {
        self.label = label;
    }

    fn loopback() -> Self {
        Self::open("self".into())
    }
}

#[derive(Debug, PartialEq, FromJs, IntoJs)]
enum Urgency {
    Low,
    #[js(name = "now")]
    Immediate,
}

#[derive(Debug, PartialEq, FromJs, IntoJs)]
struct Order {
    item_count: u32,
    urgency: Option<Urgency>,
    parts: Vec<Order>,
}

#[ferrite_js::module(name = "host:store")]
mod store {
    use super::*;

    pub const VERSION: u32 = 3;

    #[derive(Trace)]
    pub struct Counter(AtomicU32);

    #[ferrite_js::class]
    impl Counter {
        fn new() -> Self {
            Self(AtomicU32::new(0))
        }

        async fn add_later(&self, step: u32) -> u32 {
            self.0.fetch_add(step, Ordering::Relaxed) + step
        }

        fn reset(&mut self) {
            *self.0.get_mut() = 0;
        }
    }

    pub fn read(counter: Shared<Counter>) -> u32 {
        counter.0.load(Ordering::Relaxed)
    }

    pub async fn reversed(bytes: &[u8]) -> Bytes {
        Bytes(bytes.iter().rev().copied().collect())
    }
}

/// Doubles the count.
#[ferrite_js::function]
fn double_order(order: Order) -> Order {
    Order { item_count: 2 * order.item_count, ..order }
}

fn builder() -> Builder {
    ferrite_js::builder()
        .export::<Emitter>()
        .export::<Socket>()
        .export::<double_order>()
        .module(store::module())
}

fn text(engine: &mut Engine, code: &str) -> String {
    let source = format!(
        "import * as store from 'host:store'; export default String(await (async () => {{ {code} }})())"
    );
    match block_on(engine.eval_async::<Value>(Source::module("test", &source))) {
        Ok(exports) => exports.get(engine, "default").unwrap(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_macros_define_what_they_say() {
    let cases = [
        ("const e = new Emitter(); e.on('b', print); e.on('a', print); return [...e]", "a,b"),
        (
            "return [Emitter.MAX_LISTENERS, Socket.MAX_LISTENERS, store.VERSION, Socket.loopback().peerName]",
            "10,10,3,self",
        ),
        (
            "const s = new Socket('a'); s.peerName += 'b'; s.on('x', print); s.clear(); return [s.peerName, s.emit('x')]",
            "ab,0",
        ),
        (
            "class Mine extends Socket {}; const m = new Mine('m'); m.on('x', print); return [m instanceof Emitter, m.emit('x')]",
            "true,1",
        ),
        (
            "return Reflect.get(Socket.prototype, 'peerName', new Emitter())",
            "TypeError: the value is not an instance of Socket",
        ),
        (
            "const c = new store.Counter(); return [await Promise.all([c.addLater(1), c.addLater(1)]), store.read(c), c.reset()]",
            "1,2,2,",
        ),
        (
            "return store.reversed(new Uint8Array([0, 1, 2, 3]).subarray(1)).then(it => [it.constructor.name, it])",
            "Uint8Array,3,2,1",
        ),
        (
            "return JSON.stringify(doubleOrder({ itemCount: 2, urgency: 'now', parts: [] }))",
            r#"{"itemCount":4,"urgency":"now","parts":[]}"#,
        ),
        (
            "doubleOrder({ itemCount: 2, urgency: 'soon', parts: [] })",
            r#"TypeError: argument 1: urgency: expected "low" or "now", found "soon""#,
        ),
        (
            "const order = { itemCount: 1, parts: [] }; order.parts.push(order); doubleOrder(order)",
            "RangeError: too much recursion",
        ),
    ];
    let engine = &mut builder().function("print", || ()).build().unwrap();
    for (code, expected) in cases {
        assert_eq!(text(engine, code), expected, "{code}");
    }
}

#[test]
fn only_methods_that_share_the_instance_overlap() {
    let engine = &mut builder().build().unwrap();
    let nested = "const e = new Emitter(), log = [];
        e.on('a', (n) => { e.on('b', (m) => log.push(m), true); e.emit('b', n + 1); e.emit('b', 0) });
        e.emit('a', 1); return log";
    assert_eq!(text(engine, nested), "2");
    let refusal = "TypeError: the value is in use by a method of";
    assert!(
        text(engine, "const e = new Emitter(); e.on('a', () => e.clear()); e.emit('a')").starts_with(refusal)
    );
    assert!(text(engine, "const c = new store.Counter(); c.addLater(1); c.reset()").starts_with(refusal));
}

#[test]
fn a_class_needs_its_parent_first() {
    let error = Engine::builder().export::<Socket>().export::<Emitter>().build().err().unwrap();
    assert_eq!(error.to_string(), "the class that Socket extends has to be defined first");
}

#[test]
fn declarations_follow_the_rust_types() {
    insta::assert_snapshot!(
        builder().function("plain", |_: f64, _: Option<bool>| "").typescript_declarations()
    );
}

fn wrap(cx: &mut Context, action: Function) -> Result<Function> {
    cx.function_with("wrapped", action, |action: &Function, cx: &mut Context| action.call::<Value>(cx, ()))
}

#[test]
fn cycles_through_rust_are_collected() {
    let cycles = [
        "const e = new Emitter(); e.on('x', () => e.emit('y', big))",
        "const e = new Socket(''); const sibling = () => e; e.on('x', () => big)",
        "const a = new Emitter(), b = new Emitter(); a.on('x', () => [b, big]); b.on('x', () => a); a.emit('x')",
        "const f = wrap(() => [f, big]); f()",
    ];
    for cycle in cycles {
        let engine = &mut builder().function("wrap", wrap).memory_limit(4 << 20).build().unwrap();
        let make: Function = engine
            .eval(&format!("var make = () => {{ const big = new Uint8Array(20000); {cycle} }}; make"))
            .unwrap();
        (0..1000).for_each(|_| assert_eq!(make.call::<()>(engine, ()), Ok(()), "{cycle}"));
        assert_eq!(engine.run("for (let i = 0; i < 1000; i++) make()"), Ok(()), "{cycle}");
    }
}

#[test]
fn what_a_live_instance_holds_stays_alive() {
    // Each link is reachable only through the next one's listener, and links are made against the order of marking.
    let chain = "var head = null, weakly = new WeakMap();
        const link = (next, n) => {
            const e = new Emitter(), key = {};
            weakly.set(key, next);
            e.on('x', wrap(() => { sum += n; head = weakly.get(key) }));
            return e;
        };
        for (let n = 1; n <= COUNT; n++) head = link(head, n);";
    for (builder, count) in [(builder().gc_slice(2000), 5000), (builder().gc_stress(true), 60)] {
        let engine = &mut builder.function("wrap", wrap).memory_limit(8 << 20).build().unwrap();
        engine.run(&chain.replace("COUNT", &count.to_string())).unwrap();
        engine.collect_garbage();
        let walk =
            format!("var sum = 0; while (head) {{ new Array({count} >> 4).fill(0); head.emit('x') }} sum");
        assert_eq!(engine.eval(&walk), Ok(count * (count + 1) / 2));
    }
}

#[test]
fn a_handle_that_is_also_outside_is_a_root() {
    let engine = &mut builder().build().unwrap();
    let emitter: Value =
        engine.eval("{ const e = new Emitter(); e.on('x', () => e.emit('y') + 7); e }").unwrap();
    let first = |emitter: &mut Emitter| emitter.listeners.get_mut()["x"][0].function.clone();
    let (function, weak) =
        (emitter.with_instance(engine, first).unwrap(), emitter.downgrade(engine).unwrap());
    drop(emitter);
    engine.collect_garbage();
    assert_eq!(function.call(engine, ()), Ok(7));
    assert!(weak.upgrade(engine).unwrap().is_some());
    drop(function);
    engine.collect_garbage();
    assert!(weak.upgrade(engine).unwrap().is_none());
}

#[test]
fn a_handle_that_is_shown_wrongly_is_refused_and_does_not_dangle() {
    struct Leaky(Arc<Mutex<Value>>);

    impl Trace for Leaky {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            self.0.lock().unwrap().trace(tracer);
        }
    }

    let engine = &mut builder().build().unwrap();
    let shared = Arc::new(Mutex::new(engine.eval::<Value>("({ n: 1 })").unwrap()));
    drop(engine.function_with("f", Leaky(Arc::clone(&shared)), |_: &Leaky| ()).unwrap());
    engine.collect_garbage();
    let value = shared.lock().unwrap().clone();
    assert_eq!(value.get::<u32>(engine, "n"), Err(Error::ForeignValue));
}

#[test]
fn a_buffer_can_stay_the_hosts() {
    let engine = &mut builder().web_globals(true).build().unwrap();
    let bytes = Vec::from(*b"hgfedcba");
    let (address, array) = (bytes.as_ptr(), engine.value(HostBuffer(bytes)).unwrap());
    assert_eq!(array.bytes(engine).unwrap().as_ptr(), address);
    engine.set_global("bytes", &array).unwrap();
    let work = "let sum = 0; for (let i = 0; i < 80000; i++) sum += bytes[i & 7] & 1;
        bytes.sort().copyWithin(1, 0, 2).set([65], 7); new DataView(bytes.buffer).setUint16(3, 0x4243);
        return [sum, new TextDecoder().decode(bytes), bytes.slice(6), bytes.toHex(), structuredClone(bytes).length]";
    assert_eq!(text(engine, work), "40000,aabBCfgA,103,65,6161624243666741,8");
    assert!(matches!(array.take_buffer::<Box<[u8]>>(engine), Err(Error::Conversion(_))));
    let taken: Vec<u8> = array.take_buffer(engine).unwrap();
    assert_eq!((taken.as_ptr(), &*taken), (address, &b"aabBCfgA"[..]));
    assert_eq!(text(engine, "return [bytes.length, bytes[0], bytes.buffer.detached]"), "0,,true");
    engine.set_global("other", HostBuffer([1, 2, 3])).unwrap();
    assert_eq!(text(engine, "return [new Uint8Array(other.buffer.transfer(4)), other.length]"), "1,2,3,0,0");
}

#[test]
fn lent_buffers_are_dropped_in_step_with_their_size() {
    struct Block(Vec<u8>, #[expect(dead_code, reason = "it is only counted")] Arc<()>);

    impl AsMut<[u8]> for Block {
        fn as_mut(&mut self) -> &mut [u8] {
            &mut self.0
        }
    }

    let token = Arc::new(());
    let read = move || {
        (Arc::strong_count(&token) < 64).then(|| HostBuffer(Block(vec![0; 1 << 20], Arc::clone(&token))))
    };
    let engine = &mut builder().function("read", read).build().unwrap();
    assert_eq!(engine.run("for (let i = 0; i < 500; i++) read().length"), Ok(()));
}

#[test]
fn code_from_strings_can_be_turned_off() {
    let engine = &mut builder().code_from_strings(false).build().unwrap();
    let makers = [
        "eval",
        "(0, eval)",
        "Function",
        "new (async () => {}).constructor",
        "(function* () {}).constructor",
    ];
    for maker in makers {
        let outcome = text(engine, &format!("{maker}('1')"));
        assert_eq!(outcome, "EvalError: this host does not allow making code from strings");
    }
    assert_eq!(text(engine, "return eval(5)"), "5");
}
