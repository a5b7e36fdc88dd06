//! The [basic URL parser](https://url.spec.whatwg.org/#concept-basic-url-parser). Each function does the work of
//! some of its states on a slice. The query and the fragment are cut off first, since they end every other state.

use alloc::borrow::Cow;
use alloc::string::String;

use percent_encoding::{CONTROLS, utf8_percent_encode};

use super::host::parse_host;
use super::record::{FRAGMENT, PATH, USERINFO, Url, default_port, escape};

pub(super) fn without_line_breaks(text: &str) -> Cow<'_, str> {
    const IGNORED: [char; 3] = ['\t', '\n', '\r'];
    if text.contains(IGNORED) { text.replace(IGNORED, "").into() } else { text.into() }
}

pub(super) fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn cut(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// Cuts at the first colon that is outside brackets.
pub(super) fn cut_port(text: &str) -> (&str, Option<&str>) {
    let mut is_in_brackets = false;
    let colon = text.bytes().position(|byte| {
        is_in_brackets = (is_in_brackets || byte == b'[') && byte != b']';
        byte == b':' && !is_in_brackets
    });
    colon.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

fn is_drive_letter(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':' | b'|'] if letter.is_ascii_alphabetic())
}

fn starts_with_drive_letter(text: &str) -> bool {
    text.split(['/', '\\']).next().is_some_and(is_drive_letter)
}

/// How many dots a segment is, if it is `.` or `..` in any spelling.
fn dots(segment: &str) -> Option<usize> {
    let spellings: [&[&str]; 2] = [&[".", "%2e"], &["..", ".%2e", "%2e.", "%2e%2e"]];
    spellings
        .iter()
        .position(|all| all.iter().any(|one| segment.eq_ignore_ascii_case(one)))
        .map(|index| index + 1)
}

impl Url {
    pub fn parse(input: &str, base: Option<&Self>) -> Option<Self> {
        let input = without_line_breaks(input.trim_matches(|character| character <= ' '));
        let (rest, fragment) = cut(&input, '#');
        let (rest, query) = cut(rest, '?');
        let mut url = Self::default();
        match rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) {
            Some((scheme, rest)) => {
                url.scheme = scheme.to_ascii_lowercase();
                url.parse_after_scheme(rest, base.filter(|base| base.scheme == url.scheme))?;
            }
            None if base?.has_opaque_path => url = base.filter(|_| input.starts_with('#'))?.clone(),
            None => {
                url.scheme.clone_from(&base?.scheme);
                if url.is_file() { url.parse_file(rest, base) } else { url.parse_relative(rest, base?) }?;
            }
        }
        if let Some(query) = query {
            url.set_query(query);
        }
        url.fragment = fragment.map(|fragment| escape(fragment, FRAGMENT));
        Some(url)
    }

    /// `base` has the same scheme.
    fn parse_after_scheme(&mut self, rest: &str, base: Option<&Self>) -> Option<()> {
        match (base, rest.strip_prefix('/')) {
            _ if self.is_file() => return self.parse_file(rest, base),
            (Some(base), _) if self.is_special() => return self.parse_relative(rest, base),
            _ if self.is_special() => return self.parse_authority(rest),
            (_, Some(rest)) if let Some(rest) = rest.strip_prefix('/') => return self.parse_authority(rest),
            (_, Some(rest)) => self.parse_path(rest),
            (_, None) => {
                self.has_opaque_path = true;
                self.path = escape(rest, CONTROLS);
                // It would be lost if what follows it were taken away.
                if self.path.ends_with(' ') {
                    self.path.replace_range(self.path.len() - 1.., "%20");
                }
            }
        }
        Some(())
    }

    fn parse_relative(&mut self, rest: &str, base: &Self) -> Option<()> {
        let absolute = rest.strip_prefix(self.slashes());
        if let Some(rest) = absolute.and_then(|rest| rest.strip_prefix(self.slashes())) {
            return self.parse_authority(rest);
        }
        self.clone_from(base);
        if !rest.is_empty() {
            self.query = None;
            if absolute.is_some() {
                self.path.clear()
            } else {
                self.shorten_path()
            }
            self.parse_path(absolute.unwrap_or(rest));
        }
        Some(())
    }

    fn parse_authority(&mut self, rest: &str) -> Option<()> {
        let rest = if self.is_special() { rest.trim_start_matches(self.slashes()) } else { rest };
        let (mut authority, path) = rest.split_at(rest.find(self.slashes()).unwrap_or(rest.len()));
        if let Some((credentials, after)) = authority.rsplit_once('@') {
            let (username, password) = cut(credentials, ':');
            self.username = escape(username, USERINFO);
            self.password = escape(password.unwrap_or_default(), USERINFO);
            authority = Some(after).filter(|after| !after.is_empty())?;
        }
        let (host, port) = cut_port(authority);
        if host.is_empty() && (port.is_some() || self.is_special()) {
            return None;
        }
        self.host = Some(parse_host(host, self.is_special())?);
        if let Some(port) = port.filter(|port| !port.is_empty()) {
            self.parse_port(port)?;
        }
        self.parse_path_start(path);
        Some(())
    }

    pub fn parse_port(&mut self, digits: &str) -> Option<()> {
        let port = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
        self.port = Some(port).filter(|&port| Some(port) != default_port(&self.scheme));
        Some(())
    }

    pub fn parse_file_host(&mut self, text: &str) -> Option<()> {
        let host = if text.is_empty() { String::new() } else { parse_host(text, true)? };
        self.host = Some(if host == "localhost" { String::new() } else { host });
        Some(())
    }

    fn parse_file(&mut self, rest: &str, base: Option<&Self>) -> Option<()> {
        self.host = Some(String::new());
        let absolute = rest.strip_prefix(self.slashes());
        if let Some(rest) = absolute.and_then(|rest| rest.strip_prefix(self.slashes())) {
            let host_len = if starts_with_drive_letter(rest) {
                0
            } else {
                rest.find(self.slashes()).unwrap_or(rest.len())
            };
            self.parse_file_host(&rest[..host_len])?;
            self.parse_path_start(&rest[host_len..]);
            return Some(());
        }
        let path = absolute.unwrap_or(rest);
        if let Some(base) = base {
            self.clone_from(base);
            if rest.is_empty() {
                return Some(());
            }
            self.query = None;
            match absolute {
                _ if starts_with_drive_letter(path) => self.path.clear(),
                Some(_) => self.path.truncate(self.drive_len()),
                None => self.shorten_path(),
            }
        }
        self.parse_path(path);
        Some(())
    }

    /// The length of the first segment with its slash, if that is a file's drive letter, and otherwise zero.
    fn drive_len(&self) -> usize {
        let has_drive = self.is_file() && self.path.get(1..).is_some_and(starts_with_drive_letter);
        if has_drive && self.path.as_bytes()[2] == b':' { 3 } else { 0 }
    }

    fn shorten_path(&mut self) {
        if self.path.len() != 3 || self.drive_len() == 0 {
            self.path.truncate(self.path.rfind('/').unwrap_or(0));
        }
    }

    pub fn parse_path_start(&mut self, text: &str) {
        if self.is_special() || !text.is_empty() {
            self.parse_path(text.strip_prefix(self.slashes()).unwrap_or(text));
        }
    }

    fn parse_path(&mut self, text: &str) {
        let mut segments = text.split(self.slashes()).peekable();
        while let Some(segment) = segments.next() {
            if let Some(dots) = dots(segment) {
                if dots == 2 {
                    self.shorten_path();
                }
                self.path.push_str(if segments.peek().is_none() { "/" } else { "" });
            } else if self.is_file() && self.path.is_empty() && is_drive_letter(segment) {
                self.path.extend(["/", &segment[..1], ":"]);
            } else {
                self.path.push('/');
                self.path.extend(utf8_percent_encode(segment, PATH));
            }
        }
    }
}
