// MessageChannel. Each message is a task of the event loop, so a port that only listens keeps no run alive.
function messagesPart() {
  const { Event, EventTarget, defineHandler, eventWith, fire, targetRecord } = part("eventsPart");
  const { attach, brand, create } = part("recordsPart");
  const { cloneWithTransfer, toTransferList } = part("clonePart");
  const ownPort = brand("MessagePort");
  const ownChannel = brand("MessageChannel");

  const MessageEvent = eventWith("MessageEvent", {
    data: (value = null) => value,
    lastEventId: (value = "") => `${value}`,
    origin: (value = "") => toUsvString(value),
    ports: (value = []) => Object.freeze(value.length === 0 ? [] : toSequence(value, (port) => (ownPort(port), port), "the ports")),
    source: (value = null) => (value !== null && ownPort(value), value),
  });

  // An *end* of a channel outlives the ports that stand for it, when those are transferred.
  const newEnd = () => ({ port: undefined, other: undefined, isStarted: false, inbox: newQueue() });

  function newPort(end) {
    end.isStarted = false;
    end.port = create(MessagePort, targetRecord("MessagePort", end));
    return end.port;
  }

  function deliverLater(end) {
    scheduleTask(() => {
      if (!end.isStarted || end.inbox.length === 0) return;
      const { data, ports } = dequeue(end.inbox);
      const event = new MessageEvent("message");
      Object.assign(brand("MessageEvent")(event).fields, { data, ports: Object.freeze(ports) });
      fire(end.port, event);
    }, 0, false);
  }

  function start({ state: end }) {
    if (end === undefined || end.isStarted) return;
    end.isStarted = true;
    for (let count = 0; count < end.inbox.length; count++) deliverLater(end);
  }

  class MessagePort extends EventTarget {
    constructor() { illegal(); }

    postMessage(message, options = undefined) {
      const record = ownPort(this);
      requireArguments(arguments.length, 1);
      const method = isObject(options) ? options[Symbol.iterator] : undefined;
      const transfer = method === undefined ? toTransferList(toDictionary(options, "the options").transfer) : toTransferList(options);
      if (transfer.$includes(this)) throw domException("DataCloneError", "a port cannot transfer itself");
      const other = record.state?.other;
      const isLost = other !== undefined && transfer.$includes(other.port);
      const cloned = cloneWithTransfer(message, transfer);
      if (other === undefined || isLost) return;
      enqueueItem(other.inbox, cloned);
      if (other.isStarted) deliverLater(other);
    }

    start() { start(ownPort(this)); }

    close() {
      const record = ownPort(this);
      const end = record.state;
      record.state = undefined;
      if (end === undefined) return;
      end.isStarted = false;
      const { other } = end;
      if (other === undefined) return;
      end.other = other.other = undefined;
      scheduleTask(() => fire(other.port, new Event("close")), 0, false);
    }
  }

  class MessageChannel {
    constructor() {
      const first = newEnd();
      const second = newEnd();
      first.other = second;
      second.other = first;
      attach(this, { kind: "MessageChannel", subkind: "", port1: newPort(first), port2: newPort(second) });
    }

    get port1() { return ownChannel(this).port1; }
    get port2() { return ownChannel(this).port2; }
  }

  defineHandler(MessagePort, "message", start);
  defineHandler(MessagePort, "messageerror");
  defineHandler(MessagePort, "close");
  return {
    ...interfaces({ MessageChannel, MessageEvent, MessagePort }),
    // A transfer has two steps, so that one which fails changes nothing.
    portFor: (record) => create(MessagePort, targetRecord("MessagePort", record.state)),
    finishTransfer(record, port) {
      record.state.port = port;
      record.state.isStarted = false;
      record.state = undefined;
    },
  };
}
