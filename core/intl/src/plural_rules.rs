//! [`Intl.PluralRules`](https://tc39.es/ecma402/#pluralrules-objects).

use alloc::vec::Vec;

use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value};
use icu_locale::Locale;
use icu_plurals::{PluralCategory, PluralOperands, PluralRuleType, PluralRulesWithRanges};

use crate::locale::{self, Negotiation};
use crate::number::{Digits, NOTATIONS, Notation, Number, number_range};
use crate::options::Options;
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};

/// In the order of `PluralCategory`.
const CATEGORIES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(PluralRules, 0, construct);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::PluralRules),
    method("resolvedOptions", 0, service::resolved_options::<PluralRules>),
    method("select", 1, select),
    method("selectRange", 2, select_range),
    to_string_tag("Intl.PluralRules"),
]);

struct PluralRules {
    rules: PluralRulesWithRanges<icu_plurals::PluralRules>,
    digits: Digits,
    notation: Notation,
}

fn load_rules(tag: &Locale, is_ordinal: bool) -> Option<PluralRulesWithRanges<icu_plurals::PluralRules>> {
    let kind = if is_ordinal { PluralRuleType::Ordinal } else { PluralRuleType::Cardinal };
    PluralRulesWithRanges::try_new(tag.into(), kind.into()).ok()
}

impl Service for PluralRules {
    const NAME: &str = "PluralRules";
    const PROTOTYPE: Intrinsic = Intrinsic::PluralRulesPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let requested = locale::requested(cx, request.locales)?;
        let options = Options::coerced(cx, request.options)?;
        options.check_locale_matcher(cx)?;
        let kind = options.choice(cx, "type", &["cardinal", "ordinal"])?;
        let notation = options.choice(cx, "notation", NOTATIONS)?;
        let compact_display = options.choice(cx, "compactDisplay", &["short", "long"])?;
        let digits = Digits::read(cx, options, (0, 3), notation == "compact")?;

        let tag = Negotiation::new(cx, requested).tag;
        let rules = load_rules(&tag, kind == "ordinal");
        let categories = rules.iter().flat_map(|rules| rules.rules().categories());
        let categories: Vec<_> = categories.map(|category| CATEGORIES[category as usize]).collect();

        let mut resolved = Resolved::default();
        resolved.push_text("locale", &tag);
        resolved.push_text("type", kind);
        resolved.push_text("notation", notation);
        resolved.push_optional("compactDisplay", (notation == "compact").then_some(compact_display));
        digits.push_counts(&mut resolved);
        resolved.push_list("pluralCategories", &categories);
        digits.push_rounding(&mut resolved);
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        Some(Self {
            rules: load_rules(&resolved.locale()?, resolved.is("type", "ordinal"))?,
            digits: Digits::from_resolved(resolved)?,
            notation: Notation::from_resolved(resolved, &resolved.data_locale()?)?,
        })
    }
}

impl PluralRules {
    fn operands(&self, number: Number) -> Option<PluralOperands> {
        let Number::Finite(decimal) = number else { return None };
        Some(self.notation.operands(&self.notation.scale(decimal, &self.digits)))
    }

    fn category(&self, operands: Option<PluralOperands>) -> PluralCategory {
        operands.map_or(PluralCategory::Other, |operands| self.rules.rules().category_for(operands))
    }
}

fn select<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = service::formatter_of::<PluralRules>(cx, call.this())?;
    let category = this.category(this.operands(Number::of(cx, call.arg(0))?));
    cx.string(CATEGORIES[category as usize])
}

fn select_range<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = service::formatter_of::<PluralRules>(cx, call.this())?;
    let (start, end) = number_range(cx, call)?;
    let (start, end) = (this.operands(start), this.operands(end));
    let category = if start == end {
        this.category(start)
    } else {
        this.rules.resolve_range(this.category(start), this.category(end))
    };
    cx.string(CATEGORIES[category as usize])
}
