//! [`Intl.Collator`](https://tc39.es/ecma402/#collator-objects), and `localeCompare`.

use alloc::vec::Vec;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, getter, intrinsic, method, to_string_tag};
use ferrite_js_vm::{AsciiOrder, Call, Chars, FlatString, Intrinsic, Result, Scope, Value, Vm, global_heap};
use icu_collator::CollatorBorrowed;
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::CollationCaseFirst;
use icu_collator::provider::{Baked, CollationMetadataV1};
use icu_locale::{LanguageIdentifier, Locale};

use crate::data;
use crate::locale::{self, Negotiation, set_keyword};
use crate::options::Options;
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};

pub const CASE_ORDERS: &[&str] = &["upper", "lower", "false"];
pub const COLLATIONS: [&str; 10] =
    ["compat", "dict", "emoji", "eor", "phonebk", "pinyin", "stroke", "trad", "unihan", "zhuyin"];

/// What ICU4X may keep of each unit until the letters differ, and the length up to which that is too little to count.
const BYTES_PER_LATIN1_UNIT: usize = 48;
const BYTES_PER_WIDE_UNIT: usize = 288;
const SHORT_LEN: usize = 256;

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(Collator, 0, construct_or_call);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Collator),
    method("resolvedOptions", 0, service::resolved_options::<Collator>),
    getter("compare", |cx, call| service::bound_function::<Collator>(cx, call, &COMPARE)),
    to_string_tag("Intl.Collator"),
])
.closures(&[&COMPARE]);

static COMPARE: NativeSpec = NativeSpec::new("", 2, compare).pure();

struct Collator {
    general: CollatorBorrowed<'static>,
    ascii: Option<AsciiOrder>,
}

fn has_collation(id: &LanguageIdentifier, name: &str) -> bool {
    COLLATIONS.contains(&name) && data::load::<CollationMetadataV1>(&Baked, name, &id.into()).is_some()
}

/// Whether a language neither tailors nor reorders the root collation.
fn has_root_order(id: &LanguageIdentifier) -> bool {
    let bits = |id: &LanguageIdentifier| {
        data::load::<CollationMetadataV1>(&Baked, "", &id.into()).map(|it| it.get().bits)
    };
    bits(id).is_some() && bits(id) == bits(&LanguageIdentifier::UNKNOWN)
}

pub fn collations(id: &LanguageIdentifier) -> Vec<&'static str> {
    COLLATIONS.into_iter().filter(|name| has_collation(id, name)).collect()
}

impl Service for Collator {
    const NAME: &str = "Collator";
    const PROTOTYPE: Intrinsic = Intrinsic::CollatorPrototype;
    const MAKES_TEXT: bool = false;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let requested = locale::requested(cx, request.locales)?;
        let options = Options::coerced(cx, request.options)?;
        let usage = options.choice(cx, "usage", &["sort", "search"])?;
        options.check_locale_matcher(cx)?;
        let collation = options.keyword(cx, "collation")?;
        let numeric = options.flag(cx, "numeric")?.map(|flag| if flag { "true" } else { "false" });
        let case_first = options.word(cx, "caseFirst", CASE_ORDERS)?;
        let sensitivity = options.choice(cx, "sensitivity", &["variant", "base", "accent", "case"])?;
        let ignores_punctuation = options.flag(cx, "ignorePunctuation")?;

        let mut locale = Negotiation::new(cx, requested);
        let id = locale.tag.id.clone();
        let collation =
            locale.keyword("co", collation.as_deref(), |name| usage == "sort" && has_collation(&id, name));
        let case_first = locale.keyword("kf", case_first, |order| CASE_ORDERS.contains(&order));
        let numeric = locale.keyword("kn", numeric, |flag| matches!(flag, "true" | "false"));
        let defaults = CollatorBorrowed::try_new((&id).into(), Default::default())
            .ok()
            .map(|own| own.resolved_options());
        let is_upper_first = defaults.is_some_and(|own| own.case_first == CollationCaseFirst::Upper);
        let is_shifted = defaults.is_some_and(|own| own.alternate_handling == AlternateHandling::Shifted);

        let mut resolved = Resolved::default();
        resolved.push_text("locale", &locale.tag);
        resolved.push_text("usage", usage);
        resolved.push_text("sensitivity", sensitivity);
        resolved.push_flag("ignorePunctuation", ignores_punctuation.unwrap_or(is_shifted));
        resolved.push_text("collation", collation.as_deref().unwrap_or("default"));
        resolved.push_flag("numeric", numeric.is_some_and(|flag| flag == "true"));
        resolved.push_text(
            "caseFirst",
            case_first.as_deref().unwrap_or(if is_upper_first { "upper" } else { "false" }),
        );
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        let mut tag: Locale = resolved.locale()?;
        // The compiled data has no tailorings for searching. German's is that of its telephone books.
        let is_german_search = resolved.is("usage", "search") && tag.id.language.as_str() == "de";
        set_keyword(&mut tag, "co", if is_german_search { "phonebk" } else { resolved.get("collation")? });
        set_keyword(&mut tag, "kf", resolved.get("caseFirst")?);
        set_keyword(&mut tag, "kn", resolved.get("numeric")?);

        let mut options = CollatorOptions::default();
        options.strength = Some(match resolved.get("sensitivity")? {
            "base" | "case" => Strength::Primary,
            "accent" => Strength::Secondary,
            _ => Strength::Tertiary,
        });
        options.case_level = resolved.is("sensitivity", "case").then_some(CaseLevel::On);
        let is_shifted = resolved.is("ignorePunctuation", "true");
        options.alternate_handling =
            Some(if is_shifted { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
        let general = CollatorBorrowed::try_new((&tag).into(), options).ok()?;
        let is_simple = !is_shifted && !resolved.is("numeric", "true") && !is_german_search;
        let is_root = is_simple && resolved.is("collation", "default") && has_root_order(&tag.id);
        Some(Self { ascii: is_root.then(|| crate::ascii_order::of(&general)).flatten(), general })
    }
}

/// Ends the run unless there is room, within the engine's limit, to compare two long texts.
fn reserve(vm: &Vm, left: Chars<'_>, right: Chars<'_>) -> Result<()> {
    let shared = left.units().zip(right.units()).take_while(|(left, right)| left == right).count();
    let letter = |text: Chars<'_>| u8::try_from(text.get(shared)?).ok().filter(u8::is_ascii_alphabetic);
    let is_decided =
        letter(left).zip(letter(right)).is_some_and(|(left, right)| !left.eq_ignore_ascii_case(&right));
    let needs = |text: Chars<'_>| {
        let per_unit =
            if matches!(text, Chars::Latin1(_)) { BYTES_PER_LATIN1_UNIT } else { BYTES_PER_WIDE_UNIT };
        (text.len() - shared).saturating_mul(per_unit)
    };
    let bytes = if is_decided { 0 } else { needs(left).saturating_add(needs(right)) };
    let fits = bytes <= vm.cells().blocks().capacity_bytes() as usize;
    vm.or_out_of_memory(if fits { global_heap::probe(bytes) } else { Err(global_heap::Exhausted) })
}

impl Collator {
    #[inline]
    fn order(&self, cx: &Scope<'_>, left: FlatString<'_>, right: FlatString<'_>) -> Result<Value<'static>> {
        let (left, right) = (left.chars(cx), right.chars(cx));
        let len = left.len() + right.len();
        cx.charge(len as u32)?;
        if let (Some(ascii), Chars::Latin1(left), Chars::Latin1(right)) = (&self.ascii, left, right)
            && let Some(order) = ascii.compare(left, right)
        {
            return Ok(Value::int(order as i32));
        }
        if len > SHORT_LEN {
            reserve(cx, left, right)?;
        }
        let order = match (left, right) {
            (Chars::Latin1(left), Chars::Latin1(right)) => self.general.compare_latin1(left, right),
            (Chars::Latin1(left), Chars::Utf16(right)) => self.general.compare_latin1_utf16(left, right),
            (Chars::Utf16(left), Chars::Latin1(right)) => {
                self.general.compare_latin1_utf16(right, left).reverse()
            }
            (Chars::Utf16(left), Chars::Utf16(right)) => self.general.compare_utf16(left, right),
        };
        Ok(Value::int(order as i32))
    }
}

fn compare<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let left = call.arg(0).to_flat_string(cx)?;
    let right = call.arg(1).to_flat_string(cx)?;
    let object = call.capture(cx, 0);
    service::with_own(cx, object, |collator: &Collator| collator.order(cx, left, right))?
        .unwrap_or_else(|| service::formatter_of::<Collator>(cx, object)?.order(cx, left, right))
}

pub fn locale_compare<'s>(
    cx: &mut Scope<'s>,
    this: Value<'s>,
    that: Value<'s>,
    request: Request<'s>,
) -> Result<Value<'s>> {
    let left = this.to_flat_string(cx)?;
    let right = that.to_flat_string(cx)?;
    let collator = service::for_method::<Collator>(cx, 'C', request, Collator::resolve)?;
    if let Some(order) =
        collator.ascii.as_ref().filter(|_| request.locales.is_undefined() && request.options.is_undefined())
    {
        cx.keep_default_ascii_order(order);
    }
    collator.order(cx, left, right)
}
