//! What the attributes say.

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitStr, Member, Meta, Result};

#[derive(Default)]
pub struct Options {
    pub name: Option<String>,
    pub extends: Option<Member>,
    pub is_constructor: bool,
    pub is_getter: bool,
    pub is_setter: bool,
    pub is_skipped: bool,
    pub saves: bool,
    pub loads: bool,
}

impl Options {
    /// The arguments of an attribute macro.
    pub fn parse(arguments: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|option| options.add(&option)).parse2(arguments)?;
        Ok(options)
    }

    /// What the `#[js]` attributes among `attributes` say.
    pub fn of(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("js")) {
            attribute.parse_nested_meta(|option| options.add(&option))?;
        }
        Ok(options)
    }

    /// As `of`, and removes them, since the compiler does not know them.
    pub fn take(attributes: &mut Vec<Attribute>) -> Result<Self> {
        let options = Self::of(attributes)?;
        attributes.retain(|attribute| !attribute.path().is_ident("js"));
        Ok(options)
    }

    fn add(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let text = || option.value()?.parse().map(|text: LitStr| text.value());
        match option.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(text()?),
            "symbol" => self.name = Some(format!("[Symbol.{}]", text()?)),
            "extends" => self.extends = Some(option.value()?.parse()?),
            "constructor" => self.is_constructor = true,
            "getter" => self.is_getter = true,
            "setter" => self.is_setter = true,
            "save" => self.saves = true,
            "load" => self.loads = true,
            "skip" => self.is_skipped = true,
            _ => {
                return Err(option.error(
                    "expected name, symbol, extends, constructor, getter, setter, save, load or skip",
                ));
            }
        }
        Ok(())
    }

    /// The name that scripts see for a function, a field or a variant.
    pub fn camel_case_name(&self, ident: &Ident) -> String {
        let own = ident.unraw().to_string();
        let own = own.strip_prefix("set_").filter(|_| self.is_setter).unwrap_or(&own);
        self.name.clone().unwrap_or_else(|| own.to_lower_camel_case())
    }

    /// The name that scripts see for a class, a module or a constant.
    pub fn plain_name(&self, ident: &Ident) -> String {
        self.name.clone().unwrap_or_else(|| ident.unraw().to_string())
    }
}

/// The text of the doc comments among `attributes`.
pub fn docs(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    lines.map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(&line))).collect()
}

/// The `#[cfg]` attributes, which a definition needs as much as its item does.
pub fn conditions(attributes: &[Attribute]) -> Vec<&Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect()
}
