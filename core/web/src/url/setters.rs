//! The setters of the [URL class](https://url.spec.whatwg.org/#url-class).

use super::host::parse_host;
use super::parse::{cut_port, is_scheme, without_line_breaks};
use super::record::{FRAGMENT, USERINFO, Url, default_port, escape, is_special};

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

impl Url {
    /// It is `None` if the value is refused, and then the URL is to be thrown away.
    pub fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let has_server = self.host.as_ref().is_some_and(|host| !host.is_empty()) && !self.is_file();
        let without_mark = |mark| without_line_breaks(value.strip_prefix(mark).unwrap_or(value));
        let text = &*without_line_breaks(value);
        match name {
            "protocol" => self.set_scheme(text.split(':').next().filter(|scheme| is_scheme(scheme))?)?,
            "username" if has_server => self.username = escape(value, USERINFO),
            "password" if has_server => self.password = escape(value, USERINFO),
            "host" | "hostname" if !self.has_opaque_path => self.set_host(text, name == "host")?,
            "port" if has_server && value.is_empty() => self.port = None,
            "port" if has_server => self.parse_port(leading_digits(text))?,
            "pathname" if !self.has_opaque_path => {
                self.path.clear();
                self.parse_path_start(if text.is_empty() && self.host.is_none() { "/" } else { text });
            }
            "search" if value.is_empty() => self.query = None,
            "search" => self.set_query(&without_mark('?')),
            "hash" => self.fragment = (!value.is_empty()).then(|| escape(&without_mark('#'), FRAGMENT)),
            _ => return None,
        }
        Some(())
    }

    fn set_scheme(&mut self, scheme: &str) -> Option<()> {
        let scheme = scheme.to_ascii_lowercase();
        let is_refused = is_special(&scheme) != self.is_special()
            || (scheme == "file" && (self.has_credentials() || self.port.is_some()))
            || (self.is_file() && self.host.as_deref() == Some(""));
        self.port = self.port.filter(|&port| Some(port) != default_port(&scheme));
        self.scheme = scheme;
        (!is_refused).then_some(())
    }

    fn set_host(&mut self, text: &str, may_have_port: bool) -> Option<()> {
        let text = text.split(['?', '#']).next()?.split(self.slashes()).next()?;
        if self.is_file() {
            return self.parse_file_host(text);
        }
        let (host, port) = cut_port(text);
        let needs_host = port.is_some() || self.is_special() || self.has_credentials() || self.port.is_some();
        if (host.is_empty() && needs_host) || (port.is_some() && !may_have_port) {
            return None;
        }
        self.host = Some(parse_host(host, self.is_special())?);
        // A port that is not valid leaves the old one beside the new host.
        _ = self.parse_port(leading_digits(port.unwrap_or_default()));
        Some(())
    }
}
