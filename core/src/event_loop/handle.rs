//! Several calls in flight on one engine. A future owns the engine, and handles send it messages.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::future::poll_fn;
use core::pin::Pin;
use core::sync::atomic::{AtomicU32, Ordering};
use core::task::{self, Poll};
use core::time::Duration;

use ferrite_js_vm::{Vm, global_heap};
use futures_channel::{mpsc, oneshot};
use futures_util::StreamExt;

use super::calls::{Call, Calls, Reply, Work};
use super::{CallError, Driver, with_calls};
use crate::panic::contain;
use crate::source::OwnedSource;
use crate::stop::nanoseconds;
use crate::{Context, Engine, Error, FromJs, Function, IntoArgs, Result, Source, Value};

/// A poll takes no more messages than this, so that senders cannot keep it from its work.
const MAX_MESSAGES_PER_POLL: usize = 1024;

type Outcome<T> = core::result::Result<T, CallError>;

enum Message {
    Start(u32, Box<Order>),
    Cancel(u32),
}

struct Order {
    work: Result<Work>,
    timeout_ns: Option<u64>,
    running_ns: Option<u64>,
    reply: Box<dyn Reply>,
}

/// Makes calls on an engine that is [being served](Engine::serve), from any task. A clone is cheap.
#[derive(Clone, Debug)]
pub struct EngineHandle {
    messages: mpsc::UnboundedSender<Message>,
    call_count: Arc<AtomicU32>,
}

/// A call through an [`EngineHandle`], which starts when it is first polled.
///
/// Dropping it cancels the call and no other: its code stops, no `finally` block runs, and its futures and timers are
/// dropped. Work whose result another call is already waiting for passes to that call.
#[must_use]
pub struct Request<T> {
    handle: EngineHandle,
    number: u32,
    /// Until it is sent.
    order: Option<Box<Order>>,
    /// Until it has been answered.
    outcome: Option<oneshot::Receiver<Outcome<T>>>,
}

struct Answer<T, F> {
    convert: F,
    sender: oneshot::Sender<Outcome<T>>,
}

impl<T: Send, F: FnOnce(&mut Context, Value) -> Result<T> + Send> Reply for Answer<T, F> {
    fn succeed(self: Box<Self>, cx: &mut Context, result: Value) {
        let Self { convert, sender } = *self;
        _ = sender.send(contain(|| convert(cx, result)).flatten().map_err(CallError::from));
    }

    fn fail(self: Box<Self>, error: CallError) {
        _ = self.sender.send(Err(error));
    }
}

impl EngineHandle {
    /// As [`Engine::call_async`].
    pub fn call<T: FromJs + Send + 'static>(
        &self,
        function: &Function,
        args: impl IntoArgs + Send + 'static,
    ) -> Request<T> {
        let make_arguments = |cx: &mut Context| {
            args.with_values(cx, |_, args| global_heap::collect(args.iter().cloned().map(Ok)))
        };
        self.request(Ok(Work::Call(function.clone(), Box::new(make_arguments))), |cx, result| result.to(cx))
    }

    /// As [`Engine::eval_async`], but an unhandled rejection does not fail it.
    pub fn eval<'a, T: FromJs + Send + 'static>(&self, source: impl Into<Source<'a>>) -> Request<T> {
        let source = OwnedSource::copy(source.into());
        self.request(source.map(Work::Source).map_err(Error::from), |cx, result| result.to(cx))
    }

    /// Lends `work` the engine, between two turns of its other calls.
    pub fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Context) -> Result<T> + Send + 'static,
    ) -> Request<T> {
        self.request(Ok(Work::Value(Value::UNDEFINED)), |cx, _| work(cx))
    }

    fn request<T: Send + 'static>(
        &self,
        work: Result<Work>,
        convert: impl FnOnce(&mut Context, Value) -> Result<T> + Send + 'static,
    ) -> Request<T> {
        let (sender, receiver) = oneshot::channel();
        let order =
            Order { work, timeout_ns: None, running_ns: None, reply: Box::new(Answer { convert, sender }) };
        // A number has to be an int32 in the heap.
        let number = self.call_count.fetch_add(1, Ordering::Relaxed) & i32::MAX as u32;
        Request { handle: self.clone(), number, order: Some(Box::new(order)), outcome: Some(receiver) }
    }
}

impl<T> Request<T> {
    /// Gives it this in place of the engine's [timeout](Engine::set_timeout).
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.order.iter_mut().for_each(|order| order.timeout_ns = Some(nanoseconds(timeout)));
        self
    }

    /// Gives it this in place of the engine's [limit on running time](Engine::set_running_limit).
    pub fn running_limit(mut self, limit: Duration) -> Self {
        self.order.iter_mut().for_each(|order| order.running_ns = Some(nanoseconds(limit)));
        self
    }
}

impl<T> Future for Request<T> {
    type Output = Outcome<T>;

    fn poll(mut self: Pin<&mut Self>, waiter: &mut task::Context<'_>) -> Poll<Outcome<T>> {
        if let Some(order) = self.order.take() {
            // If the engine has gone, this drops the order and so the sender.
            _ = self.handle.messages.unbounded_send(Message::Start(self.number, order));
        }
        let receiver = self.outcome.as_mut().expect("a future is not polled after it is ready");
        let outcome = task::ready!(Pin::new(receiver).poll(waiter));
        self.outcome = None;
        Poll::Ready(outcome.unwrap_or_else(|_| Err(Error::EngineGone.into())))
    }
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        if self.order.is_none() && self.outcome.is_some() {
            _ = self.handle.messages.unbounded_send(Message::Cancel(self.number));
        }
    }
}

fn receive(vm: &Vm, calls: &mut Calls, message: Message) {
    match message {
        Message::Start(number, order) => {
            let Order { work, timeout_ns, running_ns, reply } = *order;
            match work.and_then(|work| Call::new(vm, work, timeout_ns, running_ns)) {
                Ok(mut call) => {
                    call.reply = Some(reply);
                    calls.add(number, call);
                }
                Err(error) => reply.fail(error.into()),
            }
        }
        Message::Cancel(number) => drop(calls.remove(number, true)),
    }
}

impl Engine {
    /// Lets many tasks call this engine at once. Spawn the future: it runs the calls, and the timers and futures that
    /// outlast them, and gives the engine back when the last handle has gone.
    ///
    /// Each call has its own result and its own limits on time. They take turns wherever one awaits, so one that spins
    /// holds up the others until its [running limit](Self::set_running_limit), but never the executor. Memory, fuel and
    /// the interrupt handle are the engine's; an interrupt ends every call.
    ///
    /// ```
    /// use ferrite_js_core::{Engine, Function};
    ///
    /// let mut engine = Engine::builder().build()?;
    /// let double: Function = engine.eval("async (n) => 2 * n")?;
    /// let (handle, serving) = engine.serve();
    /// let server = std::thread::spawn(|| pollster::block_on(serving));
    ///
    /// assert_eq!(pollster::block_on(handle.call::<u32>(&double, (21,)))?, 42);
    /// drop(handle);
    /// let engine = server.join().unwrap();
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn serve(mut self) -> (EngineHandle, impl Future<Output = Self> + Send) {
        let (sender, mut messages) = mpsc::unbounded();
        let serving = async move {
            if let Ok(mut driver) = Driver::new(&mut self, Calls::for_serving()) {
                poll_fn(|waiter| driver.serve(&mut messages, waiter)).await;
            }
            self
        };
        (EngineHandle { messages: sender, call_count: Arc::default() }, serving)
    }
}

impl Driver<'_> {
    fn serve(
        &mut self,
        messages: &mut mpsc::UnboundedReceiver<Message>,
        waiter: &mut task::Context<'_>,
    ) -> Poll<()> {
        for count in 1.. {
            match messages.poll_next_unpin(waiter) {
                Poll::Ready(Some(message)) => {
                    with_calls(self.vm(), |calls| receive(self.vm(), calls, message))
                }
                // Each request holds a handle, so none is in flight.
                Poll::Ready(None) => return Poll::Ready(()),
                Poll::Pending => break,
            }
            if count == MAX_MESSAGES_PER_POLL {
                waiter.waker().wake_by_ref();
                break;
            }
        }
        self.poll(waiter);
        Poll::Pending
    }
}
