//! A tokio service with several tenants. One has a fresh engine for each request, from a snapshot. The others each have
//! an engine that takes many requests at once. No request suffers for another's fault: not for a script that spins, nor
//! for a stray rejection, nor for a client that hangs up.
//!
//! A request is a line `TENANT PATH` on a connection to the loopback address, and its answer a line `STATUS BODY`.
//! `--soak COUNT` sends that many and reports on memory and polls. `--types` prints what scripts can use.

mod soak;
mod tenant;

use std::collections::HashMap;
use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufStream};
use tokio::net::{TcpListener, TcpStream};

use self::tenant::Tenant;

const SHOP: &str = "
    import { stock } from 'database';

    export default async function (path) {
        const events = new Emitter(), lines = [];
        events.on('counted', ({ item, count }) => events.emit('line', `${count} ${item}${count === 1 ? '' : 's'}`));
        events.on('line', (line) => lines.push(line));
        // Nothing handles this rejection.
        stock('dynamite');
        for (const item of path.split('/')) events.emit('counted', { item, count: await stock(item) });
        return lines.join(' and ');
    }";

const SPINNER: &str = "export default (path) => path.replace(/.+/, function spin() { for (;;); })";

type Tenants = Arc<HashMap<&'static str, Tenant>>;

async fn converse(stream: TcpStream, tenants: Tenants) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut stream, mut line) = (BufStream::new(stream), String::new());
    while stream.read_line(&mut line).await? > 0 {
        let (name, path) = line.trim_end().split_once(' ').unwrap_or_default();
        let (status, body) = match tenants.get(name) {
            Some(tenant) => tokio::select! {
                answer = tenant.answer(path.into()) => answer,
                // The client has hung up or spoken out of turn. Dropping its call cancels that.
                _ = stream.fill_buf() => return Ok(()),
            },
            None => (404, "there is no such tenant".into()),
        };
        stream.write_all(format!("{status} {body}\n").as_bytes()).await?;
        stream.flush().await?;
        line.clear();
    }
    Ok(())
}

async fn listen(polls: &Arc<soak::Polls>) -> Result<SocketAddr, Box<dyn Error>> {
    let mut tenants = HashMap::from([("stall", Tenant::fresh("stall", SHOP, "rope").await?)]);
    for (name, script) in [("shop", SHOP), ("spinner", SPINNER)] {
        let (tenant, serving) = Tenant::lasting(name, script).await?;
        tokio::spawn(Arc::clone(polls).watch(serving));
        tenants.insert(name, tenant);
    }
    let (listener, tenants) = (TcpListener::bind("127.0.0.1:0").await?, Arc::new(tenants));
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(converse(stream, Arc::clone(&tenants)));
        }
    });
    Ok(address)
}

struct Client(BufStream<TcpStream>);

impl Client {
    async fn connect(address: SocketAddr) -> io::Result<Self> {
        TcpStream::connect(address).await.map(BufStream::new).map(Self)
    }

    async fn send(&mut self, request: &str) -> io::Result<()> {
        self.0.write_all(format!("{request}\n").as_bytes()).await?;
        self.0.flush().await
    }

    async fn receive(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        Ok(line.trim_end().into())
    }

    async fn ask(&mut self, request: &str) -> io::Result<String> {
        self.send(request).await?;
        self.receive().await
    }
}

// One thread is enough, since no script can hold it.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, polls): (Vec<_>, _) = (std::env::args().skip(1).collect(), Arc::default());
    let address = listen(&polls).await?;
    match &arguments[..] {
        [] => {
            let (mut patient, mut client) =
                (Client::connect(address).await?, Client::connect(address).await?);
            patient.send("spinner forever").await?;
            for request in ["shop anvil/rope", "stall dynamite", "stall rope"] {
                println!("{}", client.ask(request).await?);
            }
            println!("{}", patient.receive().await?);
        }
        [flag] if flag == "--types" => print!("{}", tenant::builder().typescript_declarations()),
        [flag, count] if flag == "--soak" => soak::run(address, count.parse()?, &polls).await?,
        _ => return Err("usage: service [--types | --soak COUNT]".into()),
    }
    Ok(())
}
