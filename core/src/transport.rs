//! The way out for `fetch`. The engine checks each request and follows redirects; a transport only sends.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{self, Poll};

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::global_heap;
use futures_util::future::{AbortHandle, Abortable};
use futures_util::stream::Stream;
use spin::Mutex;

use crate::bindings::{Bindings, Holder};
use crate::{Async, Context, Error, IntoFunction, IntoJs, Result, Value};

/// Sends the requests of `fetch`. **A script chooses their URLs**, so the transport decides what it may reach. Each
/// redirect comes as a request of its own, so a transport should follow none.
///
/// ```
/// use ferrite_js_core::{Engine, Error, FetchRequest, FetchResponse};
///
/// let builder = Engine::builder().web_globals(true).transport(|request: FetchRequest| async move {
///     match &*request.url {
///         "https://example.com/price" => Ok(FetchResponse::new(200).header("content-type", "text/plain").body("12")),
///         _ => Err(Error::new("that address is not allowed")),
///     }
/// });
/// ```
pub trait Transport: Send + 'static {
    /// Gives the response once its head has come. An error becomes the `cause` of the `TypeError` that `fetch`
    /// rejects with. The future is dropped if the script aborts the request, or if its run is cancelled.
    fn send(&self, request: FetchRequest) -> impl Future<Output = Result<FetchResponse>> + Send + 'static;
}

impl<Send_, Sending> Transport for Send_
where
    Send_: Fn(FetchRequest) -> Sending + Send + 'static,
    Sending: Future<Output = Result<FetchResponse>> + Send + 'static,
{
    fn send(&self, request: FetchRequest) -> impl Future<Output = Result<FetchResponse>> + Send + 'static {
        self(request)
    }
}

/// What a script asks a [`Transport`] to send.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FetchRequest {
    /// An HTTP token.
    pub method: String,
    /// An `http:` or `https:` URL, with no credentials and no fragment.
    pub url: String,
    /// Names in lower case, and values that have no line break. Each character stands for one byte. Those that
    /// frame a message, such as `host` and `content-length`, are left to the transport.
    pub headers: Vec<(String, String)>,
    /// The whole body, if there is one.
    pub body: Option<Vec<u8>>,
}

type Chunks = Pin<Box<dyn Stream<Item = Result<Vec<u8>>> + Send>>;

/// What a [`Transport`] received.
#[must_use]
pub struct FetchResponse {
    status: u16,
    headers: Vec<[String; 2]>,
    body: Chunks,
}

impl FetchResponse {
    /// A response with no headers and an empty body.
    pub fn new(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Box::pin(futures_util::stream::empty()) }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push([name.into(), value.into()]);
        self
    }

    /// Gives it a whole body.
    pub fn body(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stream(futures_util::stream::iter([Ok(bytes.into())]))
    }

    /// Gives it a body that is polled as the script reads it, and is dropped if the script cancels it.
    pub fn stream(self, chunks: impl Stream<Item = Result<Vec<u8>>> + Send + 'static) -> Self {
        Self { body: Box::pin(chunks), ..self }
    }
}

struct Chunk(Vec<u8>);

impl IntoJs for Chunk {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        let array = cx.uint8_array(self.0.len())?;
        array.bytes_mut(cx)?.copy_from_slice(&self.0);
        Ok(array)
    }
}

/// More than an abort handle, or a shared body, allocates.
const HANDLE_SIZE: usize = 256;

/// Gives `[promise, abort]`. Aborting drops the future.
fn abortable<T: IntoJs + Send + 'static>(
    cx: &mut Context,
    future: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<Value> {
    global_heap::probe(HANDLE_SIZE)?;
    let (handle, registration) = AbortHandle::new_pair();
    let future =
        async { Abortable::new(future, registration).await.unwrap_or_else(|_| Err(Error::new("aborted"))) };
    let parts = [cx.value(Async(future))?, cx.function("abort", move || handle.abort())?.into()];
    cx.value(parts)
}

fn poll_chunk(body: &mut Option<Chunks>, waiter: &mut task::Context<'_>) -> Poll<Result<Option<Chunk>>> {
    let Some(chunks) = body else { return Poll::Ready(Ok(None)) };
    let next = task::ready!(chunks.as_mut().poll_next(waiter));
    if !matches!(next, Some(Ok(_))) {
        *body = None;
    }
    Poll::Ready(next.transpose().map(|bytes| bytes.map(Chunk)))
}

/// A response as `fetch.js` reads it.
struct Received(FetchResponse);

impl IntoJs for Received {
    /// Gives `[status, headers, read, close]`.
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        let FetchResponse { status, headers, body } = self.0;
        global_heap::probe(HANDLE_SIZE)?;
        // Only the engine's thread takes the lock, so it never spins.
        let body = Arc::new(Mutex::new(Some(body)));
        let closed = Arc::clone(&body);
        let read = move |cx: &mut Context| {
            let body = Arc::clone(&body);
            abortable(cx, poll_fn(move |waiter| poll_chunk(&mut body.lock(), waiter)))
        };
        let close = move || drop(closed.lock().take());
        let (read, close) = (cx.function("read", read)?, cx.function("close", close)?);
        let parts = [cx.value(status)?, cx.value(headers)?, read.into(), close.into()];
        cx.value(parts)
    }
}

pub(crate) fn bind(bindings: &mut Bindings, transport: impl Transport) {
    let send =
        move |cx: &mut Context, method: String, url: String, texts: Vec<String>, body: Option<Value>| {
            let mut texts = texts.into_iter();
            let pairs = (0..texts.len() / 2).map(|_| Ok(texts.next().zip(texts.next()).unwrap_or_default()));
            let headers = global_heap::collect::<_, Error>(pairs)?;
            let copy =
                |body: Value| global_heap::collect::<_, Error>(body.bytes(cx)?.iter().copied().map(Ok));
            let sending =
                transport.send(FetchRequest { method, url, headers, body: body.map(copy).transpose()? });
            abortable(cx, async { sending.await.map(Received) })
        };
    bindings.add_function(Holder::Transport, "send", send.erase());
}
