//! Where imports come from: the host's loader, and modules that are written in Rust.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_arena::sync::Arc;
use ferrite_js_builtins::without_byte_order_mark;

use crate::bindings::{Bindings, Holder};
use crate::compile::{Compiled, compile};
use crate::export::Definition;
use crate::{Class, Context, Error, Export, Function, IntoFunction, IntoJs, Program, Result, Source, Value};

/// Finds and reads the modules that scripts import. An engine loads each name once.
///
/// An error becomes a `TypeError` that names the specifier and its referrer. If it was
/// [named](crate::Error::named) like one of node's codes, as in `ERR_MODULE_NOT_FOUND`, that is its `code`.
pub trait ModuleLoader: Send + Sync + 'static {
    /// The one name of the module that `specifier` means in the module or script named `referrer`. With
    /// an empty `referrer`, `specifier` names a module whose source the host has just given to the engine.
    /// By default, a specifier is the name.
    fn resolve(&self, specifier: &str, referrer: &str) -> Result<String> {
        let _ = referrer;
        Ok(specifier.into())
    }

    /// As [`resolve`](Self::resolve), which is the default, for CommonJS's `require`.
    fn resolve_required(&self, specifier: &str, referrer: &str) -> Result<String> {
        self.resolve(specifier, referrer)
    }

    /// What `import.meta.resolve` gives, which a module has if [`describe`](Self::describe) gave it a `url`.
    /// By default, it is the name.
    fn locate(&self, specifier: &str, referrer: &str) -> Result<String> {
        self.resolve(specifier, referrer)
    }

    /// The module that [`resolve`](Self::resolve) named.
    fn load(&self, cx: &mut Context, name: &str) -> Result<ModuleSource>;

    /// Fills the `import.meta` of the module `name`. By default, it stays empty.
    fn describe(&self, cx: &mut Context, name: &str, meta: &Value) -> Result<()> {
        let _ = (cx, name, meta);
        Ok(())
    }

    /// The source map of the script or module `name`, as JSON. `url` is what its `sourceMappingURL` comment says, if
    /// it has one; a map in a `data:` URL needs no loader. With the feature `source-maps`, the engine asks once, when
    /// it first shows a place in that source. By default there is none.
    fn source_map(&self, cx: &mut Context, name: &str, url: Option<&str>) -> Option<String> {
        let _ = (cx, name, url);
        None
    }

    /// The text of a file that a source map names but does not contain, so that an error can quote its line. A script
    /// can write a map, and so choose `name`. By default there is none.
    fn original_source(&self, cx: &mut Context, name: &str) -> Option<String> {
        let _ = (cx, name);
        None
    }
}

/// What a [`ModuleLoader`] gives for a module.
#[non_exhaustive]
pub enum ModuleSource {
    /// Its text, which may start with a byte-order mark.
    Text(String),
    /// Its text as one of the engine's strings, which takes nothing of the global heap.
    String(Value),
    /// The text of a CommonJS module. An importer gets `module.exports` as the default export, and its own
    /// properties by name. To `require`, a [`Text`](Self::Text) whose name ends in `.json` is JSON.
    #[cfg(feature = "commonjs")]
    CommonJs(String),
    /// Text that is CommonJS, unless it is valid only as a module.
    #[cfg(feature = "commonjs")]
    Detect(String),
    /// A module that [`Context::compile`] has compiled, in any engine, so that it is not parsed again.
    Program(Program),
    /// A module that was compiled elsewhere, and that stays where it is.
    Precompiled(crate::Precompiled),
    /// CommonJS with no text, in place of a module that is left out. Any name can be imported from it, and is
    /// undefined.
    #[cfg(feature = "commonjs")]
    Empty,
    /// Its text, later. All the modules that a graph is known to need are fetched at the same time, and
    /// only an asynchronous run can wait for them.
    #[cfg(feature = "async")]
    Later(core::pin::Pin<Box<dyn Future<Output = Result<String>> + Send>>),
    /// A function that is called in place of the module's body. The own, enumerable properties of the
    /// object that it returns are the exports.
    Factory(Function),
}

impl IntoJs for ModuleSource {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        match self {
            Self::Text(text) => without_byte_order_mark(&text).into_js(cx),
            Self::String(text) => unmarked_string(cx, &text),
            #[cfg(feature = "commonjs")]
            Self::CommonJs(text) => [without_byte_order_mark(&text), "commonjs"].into_js(cx),
            #[cfg(feature = "commonjs")]
            Self::Detect(text) => [without_byte_order_mark(&text), "detect"].into_js(cx),
            #[cfg(feature = "commonjs")]
            Self::Empty => ["", "empty"].into_js(cx),
            #[cfg(feature = "async")]
            Self::Later(text) => crate::Async(async { text.await.map(Self::Text) }).into_js(cx),
            Self::Program(program) => compiled_module(cx, (&program).into(), &program.0.name),
            Self::Precompiled(file) => compiled_module(cx, file.into(), file.name()),
            Self::Factory(factory) => Ok(factory.into()),
        }
    }
}

#[cfg(feature = "commonjs")]
impl Context {
    /// For `FileLoader`: the object that has CommonJS's `makeRequire` and `mainName`.
    #[doc(hidden)]
    pub fn common_js_runtime(&mut self) -> Result<Value> {
        self.make(ferrite_js_builtins::common_js_runtime)
    }
}

/// `text` without its byte-order mark.
fn unmarked_string(cx: &mut Context, text: &Value) -> Result<Value> {
    cx.enter(|cx| {
        let string =
            text.open(cx)?.as_string().ok_or_else(|| crate::convert::mismatch(cx, "a string", text))?;
        let string = string.flatten(cx)?;
        let start = u32::from(string.chars(cx).get(0) == Some(0xFEFF));
        let unmarked = string.substring(cx, start..string.len(cx))?;
        Ok(Value::keep(cx, unmarked.into())?)
    })
}

/// The record of a module, which the engine takes in place of its text.
fn compiled_module(cx: &mut Context, compiled: Source<'_>, name: &str) -> Result<Value> {
    cx.enter(|cx| match compile(cx, Source { name, ..compiled })? {
        Compiled::Module(module) => Ok(Value::keep(cx, module.into())?),
        Compiled::Script(_) => {
            Err(Error::new("the program was compiled as a script, and not as a module").into())
        }
    })
}

pub(crate) fn bind_loader(bindings: &mut Bindings, loader: Arc<dyn ModuleLoader>) {
    #[cfg(feature = "source-maps")]
    bind_source_maps(bindings, Arc::clone(&loader));
    type Resolve = fn(&dyn ModuleLoader, &str, &str) -> Result<String>;
    let resolvers: [(&str, Resolve); 3] = [
        ("resolve", |loader, specifier, referrer| loader.resolve(specifier, referrer)),
        ("resolveRequired", |loader, specifier, referrer| loader.resolve_required(specifier, referrer)),
        ("locate", |loader, specifier, referrer| loader.locate(specifier, referrer)),
    ];
    for (name, resolve) in resolvers {
        let loader = Arc::clone(&loader);
        let resolve = move |specifier: String, referrer: String| resolve(&*loader, &specifier, &referrer);
        bindings.add_function(Holder::Loader, name, resolve.erase());
    }
    let describer = Arc::clone(&loader);
    let load = move |cx: &mut Context, name: String| match loader.load(cx, &name)? {
        ModuleSource::Program(program) => compiled_module(cx, (&program).into(), &name),
        ModuleSource::Precompiled(file) => compiled_module(cx, file.into(), &name),
        source => source.into_js(cx),
    };
    let describe = move |cx: &mut Context, name: String, meta: Value| describer.describe(cx, &name, &meta);
    bindings.add_function(Holder::Loader, "load", load.erase());
    bindings.add_function(Holder::Loader, "describe", describe.erase());
}

#[cfg(feature = "source-maps")]
fn bind_source_maps(bindings: &mut Bindings, loader: Arc<dyn ModuleLoader>) {
    // The engine would refuse more, but only after it had run out of memory copying it.
    fn usable(cx: &mut Context, text: Option<String>) -> Result<Value> {
        let text =
            text.filter(|text| text.len() <= cx.memory_limit() / ferrite_js_builtins::SOURCE_MAP_SHARE);
        text.as_deref().map(without_byte_order_mark).into_js(cx)
    }
    let reader = Arc::clone(&loader);
    let map = move |cx: &mut Context, name: String, url: Option<String>| {
        let text = loader.source_map(cx, &name, url.as_deref());
        usable(cx, text)
    };
    let source = move |cx: &mut Context, name: String| {
        let text = reader.original_source(cx, &name);
        usable(cx, text)
    };
    bindings.add_function(Holder::Loader, "sourceMap", map.erase());
    bindings.add_function(Holder::Loader, "originalSource", source.erase());
}

/// A module that is written in Rust. Scripts import it by its exact name, with or without a loader.
///
/// ```
/// use ferrite_js_core::{Engine, NativeModule, Source, Value};
///
/// let units = NativeModule::new("units").value("KIB", 1024).function("half", |n: f64| n / 2.0);
/// let mut engine = Engine::builder().module(units).build()?;
/// let main = "import { KIB, half } from 'units'; export default half(KIB)";
/// let exports: Value = engine.eval(Source::module("main", main))?;
/// assert_eq!(exports.get::<u32>(&mut engine, "default")?, 512);
/// # Ok::<(), ferrite_js_core::Error>(())
/// ```
#[must_use]
pub struct NativeModule {
    name: String,
    exports: Vec<Definition>,
}

impl NativeModule {
    /// A module with no exports.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), exports: Vec::new() }
    }

    /// Exports a function.
    pub fn function<Marker>(self, name: &str, function: impl IntoFunction<Marker>) -> Self {
        self.with(Definition::function(name, function))
    }

    /// Exports a class.
    pub fn class<T: Send + 'static>(self, class: Class<T>) -> Self {
        self.with(Definition::class(class))
    }

    /// Exports a `#[class]` or a `#[function]`.
    pub fn export<T: Export>(self) -> Self {
        self.with(T::definition())
    }

    /// Exports a value, which is converted when the engine is built.
    pub fn value<T: IntoJs + Clone + Send + 'static>(self, name: &str, value: T) -> Self {
        let name = String::from(name);
        self.with(Definition(Box::new(move |bindings, holder| {
            bindings.add_value(
                holder,
                &name,
                Box::new(move |cx| value.clone().into_js(cx)),
                T::typescript_type,
            );
        })))
    }

    fn with(mut self, definition: Definition) -> Self {
        self.exports.push(definition);
        self
    }

    pub(crate) fn bind(self, bindings: &mut Bindings) {
        self.exports.into_iter().for_each(|export| (export.0)(bindings, Holder::Module(self.name.clone())));
    }
}
