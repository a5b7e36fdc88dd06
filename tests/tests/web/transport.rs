//! `fetch` reaches only the host's transport. No test here opens a socket.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use ferrite_js::{Error, FetchRequest, FetchResponse, Result};
use futures_core::Stream;

use crate::{builder, output};

/// Gives its chunks, and then never ends. Dropping it drops its token.
struct Chunks {
    left: Vec<Result<Vec<u8>>>,
    _token: Arc<()>,
}

impl Stream for Chunks {
    type Item = Result<Vec<u8>>;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.left.pop().map_or(Poll::Pending, |chunk| Poll::Ready(Some(chunk)))
    }
}

/// Runs the body of an async function, and gives what it printed and what it sent.
fn fetch(body: &str) -> (String, Vec<String>) {
    let (sent, token) = (Arc::new(Mutex::new(Vec::new())), Arc::new(()));
    let (log, held) = (Arc::clone(&sent), Arc::downgrade(&token));
    let counted = held.clone();
    let transport = move |FetchRequest { method, url, headers, body, .. }| {
        let body = body.map(|body| String::from_utf8(body).unwrap());
        log.lock().unwrap().push(format!("{method} {url} {headers:?} {body:?}"));
        let token = held.upgrade().unwrap();
        async move {
            let stream = |left| FetchResponse::new(200).stream(Chunks { left, _token: Arc::clone(&token) });
            let redirect = |status, location| FetchResponse::new(status).header("Location", location);
            Ok(match url.rsplit('/').next().unwrap() {
                "moved" => redirect(307, "see-other"),
                "see-other" => redirect(303, "https://b.test/end#part"),
                "loop" => redirect(302, "loop"),
                "to-file" => redirect(302, "file:///secret.json"),
                "slow" => std::future::pending().await,
                "open" => stream(vec![Ok(b"first".into()), Ok(Vec::new())]),
                "broken" => stream(vec![Err(Error::new("reset"))]),
                "refused" => return Err(Error::new("not allowed")),
                _ => FetchResponse::new(201).header("Content-Type", "application/json").body("[1]"),
            })
        }
    };
    let builder = builder().transport(transport).function("held", move || counted.strong_count() - 1);
    let pause = "const pause = () => new Promise(resolve => setTimeout(resolve, 1));";
    let printed = output(builder, &format!("{pause} (async () => {{ {body} }})()"));
    (printed, sent.lock().unwrap().clone())
}

#[test]
fn there_is_no_transport_by_default() {
    let printed = output(builder(), "fetch('https://a.test/').catch(error => console.log(`${error}`))");
    assert!(printed.starts_with("TypeError") && printed.contains("no transport"), "{printed}");
}

#[test]
fn each_redirect_is_a_request_and_credentials_stay_with_their_origin() {
    let (printed, sent) = fetch(
        "const headers = { Authorization: 'x', Host: 'evil', 'Content-Length': '1', Keep: 'y' };
        const response = await fetch('https://a.test/moved#h', { method: 'post', body: 'é', headers });
        console.log(response.status, response.url, response.redirected, await response.json());
        console.log((await fetch('https://a.test/moved', { redirect: 'manual' })).headers.get('location'))",
    );
    assert_eq!(printed, "201 https://b.test/end true [ 1 ]\nsee-other\n");
    let headers = r#"[("authorization", "x"), ("content-type", "text/plain;charset=UTF-8"), ("keep", "y")]"#;
    let expected = [
        format!(r#"POST https://a.test/moved {headers} Some("é")"#),
        format!(r#"POST https://a.test/see-other {headers} Some("é")"#),
        r#"GET https://b.test/end [("keep", "y")] None"#.into(),
        "GET https://a.test/moved [] None".into(),
    ];
    assert_eq!(sent, expected);
}

#[test]
fn a_failure_is_a_type_error_with_its_cause() {
    let (printed, sent) = fetch(
        "for (const [path, init] of [['refused'], ['broken'], ['to-file'], ['loop'], ['moved', { redirect: 'error' }], ['', { integrity: 'sha256-AA' }]]) {
            await fetch(`https://a.test/${path}`, init).then(it => it.text()).catch(error => console.log(error.name, error.cause.message));
        }
        const digest = new Uint8Array(await crypto.subtle.digest('SHA-384', new TextEncoder().encode('[1]'))).toBase64();
        console.log(await (await fetch('https://a.test/', { integrity: `sha256-AA sha384-${digest}` })).text())",
    );
    let causes = [
        "not allowed",
        "reset",
        "file: URLs cannot be fetched",
        "there are too many redirects",
        "the response is a redirect",
        "the body does not match its integrity",
    ];
    assert_eq!(printed, causes.map(|cause| format!("TypeError {cause}\n")).concat() + "[1]\n");
    assert!(sent.iter().all(|request| request.starts_with("GET https:")));
}

#[test]
fn aborting_or_cancelling_drops_what_the_host_is_doing() {
    let (printed, _) = fetch(
        "await fetch('https://a.test/slow', { signal: AbortSignal.timeout(1) }).catch(error => console.log(error.name));
        await pause();
        console.log(held());
        for (const ending of ['abort', 'cancel']) {
            const controller = new AbortController();
            const reader = (await fetch('https://a.test/open', controller)).body.getReader();
            console.log((await reader.read()).value.length, held());
            const next = reader.read().catch(reason => reason);
            await pause();
            if (ending === 'abort') controller.abort('enough'); else reader.cancel();
            console.log(await next, held());
        }",
    );
    assert_eq!(printed, "TimeoutError\n0\n5 1\nenough 0\n5 1\n{ value: undefined, done: true } 0\n");
}
