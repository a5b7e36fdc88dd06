//! Many clients at once, beside one that makes a tenant spin and one that keeps hanging up.

use std::error::Error;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use crate::Client;

const CLIENT_COUNT: usize = 50;
const ROUND_COUNT: usize = 10;

/// How many polls the engines have had, and the longest.
#[derive(Default)]
pub struct Polls(Mutex<(u64, Duration)>);

impl Polls {
    pub async fn watch(self: Arc<Self>, serving: impl Future) {
        let mut serving = pin!(serving);
        poll_fn(|waiter| {
            let (start, polled) = (Instant::now(), serving.as_mut().poll(waiter).map(drop));
            let (count, longest) = &mut *self.0.lock().unwrap();
            (*count, *longest) = (*count + 1, start.elapsed().max(*longest));
            polled
        })
        .await;
    }
}

/// As Linux tells it.
fn resident_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().into())
}

async fn shop(address: SocketAddr, tenant: &str, count: usize) -> io::Result<()> {
    let mut client = Client::connect(address).await?;
    for index in 0..count {
        let (path, expected) = match index % 10 {
            0 => ("dynamite", "500 RangeError: we sell no dynamite"),
            _ => ("anvil/rope", "200 1 anvil and 12 ropes"),
        };
        let answer = client.ask(&format!("{tenant} {path}")).await?;
        if answer != expected {
            return Err(io::Error::other(format!("{tenant} {path} gave {answer}")));
        }
    }
    Ok(())
}

async fn spin(address: SocketAddr) -> io::Result<()> {
    let mut client = Client::connect(address).await?;
    loop {
        client.ask("spinner forever").await?;
    }
}

async fn hang_up(address: SocketAddr) -> io::Result<()> {
    loop {
        let mut client = Client::connect(address).await?;
        client.send("shop rope/rope/rope/rope/rope/rope").await?;
        tokio::time::sleep(Duration::from_millis(3)).await;
    }
}

pub async fn run(address: SocketAddr, count: usize, polls: &Polls) -> Result<(), Box<dyn Error>> {
    let mut nuisances = JoinSet::new();
    nuisances.spawn(spin(address));
    nuisances.spawn(hang_up(address));
    let share = count.div_ceil(ROUND_COUNT * CLIENT_COUNT);
    for round in 1..=ROUND_COUNT {
        let clients = ["shop", "stall"].into_iter().cycle().take(CLIENT_COUNT);
        let clients: JoinSet<_> = clients.map(|tenant| shop(address, tenant, share)).collect();
        clients.join_all().await.into_iter().collect::<io::Result<()>>()?;
        let (poll_count, longest) = std::mem::take(&mut *polls.0.lock().unwrap());
        let (total, memory) = (round * share * CLIENT_COUNT, resident_memory().unwrap_or("unknown".into()));
        println!(
            "{total} right answers, {memory} resident; the longest of {poll_count} more polls took {longest:.1?}"
        );
    }
    nuisances.try_join_next().map_or(Ok(()), |ended| Ok(ended??))
}
