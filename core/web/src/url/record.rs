//! A [URL record](https://url.spec.whatwg.org/#concept-url), and its text.

use alloc::format;
use alloc::string::{String, ToString};
use core::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

pub(super) const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
const QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');
const SPECIAL_QUERY: &AsciiSet = &QUERY.add(b'\'');
pub(super) const PATH: &AsciiSet = &QUERY.add(b'?').add(b'^').add(b'`').add(b'{').add(b'}');
pub(super) const USERINFO: &AsciiSet =
    &PATH.add(b'/').add(b':').add(b';').add(b'=').add(b'@').add(b'[').add(b'\\').add(b']').add(b'|');

pub(super) fn escape(text: &str, set: &'static AsciiSet) -> String {
    utf8_percent_encode(text, set).collect()
}

/// All its text is ASCII.
#[derive(Clone, Default)]
pub(super) struct Url {
    pub scheme: String,
    pub username: String,
    pub password: String,
    pub host: Option<String>,
    pub port: Option<u16>,
    /// Unless it is opaque, a slash before each segment.
    pub path: String,
    pub has_opaque_path: bool,
    pub query: Option<String>,
    pub fragment: Option<String>,
}

pub(super) fn default_port(scheme: &str) -> Option<u16> {
    match scheme {
        "ftp" => Some(21),
        "http" | "ws" => Some(80),
        "https" | "wss" => Some(443),
        _ => None,
    }
}

pub(super) fn is_special(scheme: &str) -> bool {
    scheme == "file" || default_port(scheme).is_some()
}

impl Url {
    pub fn is_special(&self) -> bool {
        is_special(&self.scheme)
    }

    pub fn is_file(&self) -> bool {
        self.scheme == "file"
    }

    pub fn has_credentials(&self) -> bool {
        !self.username.is_empty() || !self.password.is_empty()
    }

    /// What separates the segments of its path.
    pub fn slashes(&self) -> &'static [char] {
        if self.is_special() { &['/', '\\'] } else { &['/'] }
    }

    pub fn set_query(&mut self, query: &str) {
        self.query = Some(escape(query, if self.is_special() { SPECIAL_QUERY } else { QUERY }));
    }

    pub fn origin(&self) -> String {
        let tuple = |url: &Self| {
            let port = url.port.map(|port| format!(":{port}")).unwrap_or_default();
            format!("{}://{}{port}", url.scheme, url.host.as_deref().unwrap_or_default())
        };
        let origin = match &*self.scheme {
            "blob" => Self::parse(&self.path, None)
                .filter(|inner| matches!(&*inner.scheme, "http" | "https"))
                .as_ref()
                .map(tuple),
            scheme => default_port(scheme).map(|_| tuple(self)),
        };
        origin.unwrap_or_else(|| "null".into())
    }

    /// Its text, and where each getter's value is in that.
    pub fn serialize(&self) -> (String, [(&'static str, Range<usize>); 9]) {
        let mut text = String::with_capacity(self.path.len() + 64);
        let mut push = |before: &str, part: Option<&str>| {
            text.push_str(part.map_or("", |_| before));
            let start = text.len();
            text.push_str(part.unwrap_or_default());
            start..text.len()
        };
        let protocol = push("", Some(&self.scheme)).start..push("", Some(":")).end;
        push("", self.host.as_ref().map(|_| "//"));
        let username = push("", Some(&self.username));
        let password = push(":", Some(&*self.password).filter(|password| !password.is_empty()));
        let hostname = push(if self.has_credentials() { "@" } else { "" }, self.host.as_deref());
        let port = push(":", self.port.map(|port| port.to_string()).as_deref());
        // Such a path would be read as a host.
        let needs_guard = self.host.is_none() && !self.has_opaque_path && self.path.starts_with("//");
        let pathname = push(if needs_guard { "/." } else { "" }, Some(&self.path));
        let with_mark = |span: Range<usize>| if span.is_empty() { span } else { span.start - 1..span.end };
        let search = with_mark(push("?", self.query.as_deref()));
        let hash = with_mark(push("#", self.fragment.as_deref()));
        let spans = [
            ("protocol", protocol),
            ("username", username),
            ("password", password),
            ("host", hostname.start..port.end),
            ("hostname", hostname),
            ("port", port),
            ("pathname", pathname),
            ("search", search),
            ("hash", hash),
        ];
        (text, spans)
    }
}
