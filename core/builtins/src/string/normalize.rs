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

#[cfg(feature = "unicode")]
mod tables {
    use ferrite_js_arena::{Job, JobVec, Stop};
    use ferrite_js_vm::{Chars, FlatString, JsString, Result, Scope};
    use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;
    use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

    use super::Form;
    use crate::string::units::find_lone_surrogate;

    pub fn apply<'s>(cx: &mut Scope<'s>, string: FlatString<'_>, form: Form) -> Result<FlatString<'s>> {
        let normalized = cx.run_job(|cx, job| {
            let (chars, mut output, mut start) = (string.chars(cx), JobVec::new(job.allocator()), 0);
            let _room = reserve_room_for_marks(chars, job)?;
            // A lone surrogate stays as it is, and nothing combines across it.
            while let Some(lone) = find_lone_surrogate(chars, start) {
                push_normalized(chars.slice(start..lone), form, &mut output, job)?;
                output.push(chars.at(lone))?;
                start = lone + 1;
            }
            push_normalized(chars.slice(start..chars.len()), form, &mut output, job)?;
            Ok(JsString::from_chars(cx, Chars::Utf16(&output)))
        })?;
        normalized?.flatten(cx)
    }

    /// ICU sorts each run of combining marks in the global allocator, so as much of the engine's
    /// memory as the longest run needs is held back meanwhile.
    fn reserve_room_for_marks<'j>(
        chars: Chars<'_>,
        job: &'j dyn Job,
    ) -> core::result::Result<JobVec<'j, u8>, Stop> {
        const INLINE_MARKS: usize = 8;
        const BYTES_PER_MARK: usize = 32;
        let (mut run, mut longest) = (0, 0usize);
        for code_point in chars.code_points() {
            job.charge(1)?;
            let decomposes_to_marks = matches!(code_point, 0xF73 | 0xF75 | 0xF81 | 0xFF9E | 0xFF9F);
            let is_mark = CanonicalCombiningClassMapBorrowed::new().get32_u8(code_point) != 0;
            run = if is_mark || decomposes_to_marks { run + 1 } else { 0 };
            longest = run.max(longest);
        }
        let mut room = JobVec::new(job.allocator());
        room.reserve(longest.saturating_sub(INLINE_MARKS).saturating_mul(BYTES_PER_MARK))?;
        Ok(room)
    }

    fn push_normalized(
        chars: Chars<'_>,
        form: Form,
        output: &mut JobVec<'_, u16>,
        job: &dyn Job,
    ) -> core::result::Result<(), Stop> {
        let input = chars.code_points().filter_map(char::from_u32);
        let normalized: &mut dyn Iterator<Item = char> = match form {
            Form::C => &mut ComposingNormalizerBorrowed::new_nfc().normalize_iter(input),
            Form::Kc => &mut ComposingNormalizerBorrowed::new_nfkc().normalize_iter(input),
            Form::D => &mut DecomposingNormalizerBorrowed::new_nfd().normalize_iter(input),
            Form::Kd => &mut DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(input),
        };
        for character in normalized {
            job.charge(2)?;
            output.extend_from_slice(character.encode_utf16(&mut [0; 2]))?;
        }
        Ok(())
    }
}
