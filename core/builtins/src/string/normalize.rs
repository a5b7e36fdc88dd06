//! Unicode normalisation. A build without the `unicode` feature handles only text that needs none.

use ferrite_js_vm::{Call, FlatString, Result, Scope, Value, range_error};

use super::this_string;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    C,
    D,
    Kc,
    Kd,
}

impl Form {
    #[cfg(feature = "unicode")]
    fn composes(self) -> bool {
        matches!(self, Self::C | Self::Kc)
    }

    /// Text whose units are all below this is already in the form.
    fn first_affected_unit(self) -> u16 {
        match self {
            Self::C => 0x300,
            Self::D => 0xC0,
            Self::Kc | Self::Kd => 0xA0,
        }
    }
}

pub(super) fn normalize<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    const FORMS: [(&str, Form); 4] =
        [("NFC", Form::C), ("NFD", Form::D), ("NFKC", Form::Kc), ("NFKD", Form::Kd)];
    let string = this_string(cx, call)?;
    let mut form = Form::C;
    if !call.arg(0).is_undefined() {
        let name = call.arg(0).to_flat_string(cx)?;
        let Some(&(_, named)) = FORMS.iter().find(|(known, _)| name.chars(cx).is(known)) else {
            let name = Value::from(name);
            return Err(range_error!(cx, "the form must be NFC, NFD, NFKC or NFKD, not {}", name.show(cx)));
        };
        form = named;
    }
    normalized(cx, string, form).map(Value::from)
}

pub(super) fn normalized<'s>(
    cx: &mut Scope<'s>,
    string: FlatString<'s>,
    form: Form,
) -> Result<FlatString<'s>> {
    cx.charge_bulk(string.len(cx) as usize)?;
    let limit = form.first_affected_unit();
    if string.chars(cx).units().all(|unit| unit < limit) {
        Ok(string)
    } else {
        tables::apply(cx, string, form)
    }
}

#[cfg(not(feature = "unicode"))]
mod tables {
    use ferrite_js_vm::{FlatString, Result, Scope, type_error};

    pub fn apply<'s>(cx: &mut Scope<'s>, _: FlatString<'_>, _: super::Form) -> Result<FlatString<'s>> {
        Err(type_error!(cx, "Unicode normalisation is not included in this build"))
    }
}

/// ICU's normalisers sort a run of marks in the global allocator, and a script chooses its length. So ICU
/// is asked about one character or one pair at a time, and the runs are kept in scratch memory.
#[cfg(feature = "unicode")]
mod tables {
    use ferrite_js_arena::{Job, JobVec, Stop, sort_by};
    use ferrite_js_vm::{Chars, FlatString, JsString, Scope};
    use icu_normalizer::DecomposingNormalizerBorrowed;
    use icu_normalizer::properties::{
        CanonicalCombiningClassMapBorrowed, CanonicalCompositionBorrowed, CanonicalDecompositionBorrowed,
        Decomposed,
    };

    use super::Form;
    use crate::string::units::utf16_len;

    /// The limits are looked at after so many units.
    const LONGEST_RUN: usize = 4096;

    pub fn apply<'s>(
        cx: &mut Scope<'s>,
        string: FlatString<'_>,
        form: Form,
    ) -> ferrite_js_vm::Result<FlatString<'s>> {
        let normalized = cx.run_job(|cx, job| {
            let (marks, output) = (JobVec::new(job.allocator()), JobVec::new(job.allocator()));
            let mut normalizer = Normalizer { form, starter: None, marks, output };
            normalizer.output.reserve(string.len(cx) as usize)?;
            let (mut rest, limit) = (string.chars(cx), form.first_affected_unit());
            while !rest.is_empty() {
                job.charge(3)?;
                // Of a run of unaffected units, only the last can combine with anything.
                let run = rest.prefix(LONGEST_RUN).units().take_while(|&unit| unit < limit).count();
                let index = if form.composes() { run.saturating_sub(1) } else { run.min(rest.len() - 1) };
                if index > 0 {
                    job.charge(index as u32 / 4)?;
                    normalizer.keep(rest.slice(0..index))?;
                }
                let code_point = rest.code_point_at(index);
                match char::from_u32(code_point) {
                    Some(character) => normalizer.decompose(character)?,
                    None => normalizer.keep(rest.slice(index..index + 1))?,
                }
                rest = rest.slice(index + utf16_len(code_point) as usize..rest.len());
            }
            normalizer.finish()?;
            Ok(JsString::from_chars(cx, Chars::Utf16(&normalizer.output)))
        })?;
        normalized?.flatten(cx)
    }

    /// The order of its fields is the canonical order.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Mark {
        combining_class: u8,
        position: u32,
        character: char,
    }

    struct Normalizer<'j> {
        form: Form,
        /// The last character of combining class zero, and the marks after it. Both may still change.
        starter: Option<char>,
        marks: JobVec<'j, Mark>,
        output: JobVec<'j, u16>,
    }

    impl Normalizer<'_> {
        /// Appends units that stay as they are, and that nothing combines across.
        fn keep(&mut self, chars: Chars<'_>) -> Result<(), Stop> {
            self.finish()?;
            chars.units().try_for_each(|unit| self.output.push(unit))
        }

        fn decompose(&mut self, character: char) -> Result<(), Stop> {
            if character.is_ascii() {
                // It is never the second of a pair.
                self.finish()?;
                self.starter = Some(character);
                return Ok(());
            } else if matches!(self.form, Form::Kc | Form::Kd) {
                let mut parts =
                    DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(core::iter::once(character));
                return parts.try_for_each(|part| self.add(part));
            }
            match CanonicalDecompositionBorrowed::new().decompose(character) {
                Decomposed::Default => self.add(character),
                Decomposed::Singleton(other) => self.decompose(other),
                Decomposed::Expansion(first, second) => {
                    self.decompose(first).and_then(|()| self.decompose(second))
                }
            }
        }

        fn add(&mut self, character: char) -> Result<(), Stop> {
            let combining_class = CanonicalCombiningClassMapBorrowed::new().get_u8(character);
            if combining_class != 0 {
                return self.marks.push(Mark {
                    combining_class,
                    position: self.marks.len() as u32,
                    character,
                });
            }
            self.settle_marks();
            if !(self.marks.is_empty() && self.compose(character)) {
                self.flush()?;
                self.starter = Some(character);
            }
            Ok(())
        }

        /// Makes `character` part of the starter, if the form and the pair allow.
        fn compose(&mut self, character: char) -> bool {
            let starter = self.starter.filter(|_| self.form.composes());
            let composite =
                starter.and_then(|starter| CanonicalCompositionBorrowed::new().compose(starter, character));
            self.starter = composite.or(self.starter);
            composite.is_some()
        }

        /// Orders the marks, and composes each that no earlier one of its class blocks.
        fn settle_marks(&mut self) {
            if self.marks.len() > 1 {
                sort_by(&mut self.marks, Ord::cmp);
            }
            let mut kept = 0;
            for index in 0..self.marks.len() {
                let mark = self.marks[index];
                let is_blocked = kept > 0 && self.marks[kept - 1].combining_class == mark.combining_class;
                if is_blocked || !self.compose(mark.character) {
                    self.marks[kept] = mark;
                    kept += 1;
                }
            }
            self.marks.truncate(kept);
        }

        fn flush(&mut self) -> Result<(), Stop> {
            for character in
                self.starter.take().into_iter().chain(self.marks.iter().map(|mark| mark.character))
            {
                character.encode_utf16(&mut [0; 2]).iter().try_for_each(|&unit| self.output.push(unit))?;
            }
            self.marks.clear();
            Ok(())
        }

        fn finish(&mut self) -> Result<(), Stop> {
            self.settle_marks();
            self.flush()
        }
    }
}
