//! Writes the declaration file.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Declarations, Description, Parameter, Signature, is_identifier, is_optional, key};
use crate::Builder;
use crate::bindings::{Bindings, Definition, Holder, Item};
use crate::class::Role;

/// Words that Rust allows as the name of a parameter, and TypeScript does not.
const RESERVED: &str = "arguments case catch class debugger default delete eval export extends finally function \
    implements import instanceof interface new null package private protected public switch this throw var void with";

fn comment(docs: &str, indent: &str) -> String {
    let docs = docs.trim().replace("*/", "*\\/");
    match docs.lines().collect::<Vec<_>>()[..] {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        ref lines => {
            let lines = lines.iter().map(|line| format!("{}\n", format!("{indent} * {line}").trim_end()));
            format!("{indent}/**\n{}{indent} */\n", lines.collect::<String>())
        }
    }
}

impl Description {
    /// The text between the parentheses, and the result's type.
    fn write(self, declarations: &mut Declarations) -> (String, String) {
        let (parameters, result) = (self.types)(declarations);
        let is_required = |parameter: &Parameter| matches!(parameter, Parameter::One(it) if !is_optional(it));
        let first_optional = parameters.iter().rposition(is_required).map_or(0, |last| last + 1);
        let written = parameters.iter().enumerate().filter_map(|(index, parameter)| {
            let name = match self.names.get(index).filter(|name| is_identifier(name)) {
                Some(name) if RESERVED.split_whitespace().any(|word| word == *name) => format!("{name}_"),
                Some(name) => String::from(*name),
                None => format!("arg{}", index + 1),
            };
            match parameter {
                Parameter::One(it) if index >= first_optional => Some(format!("{name}?: {it}")),
                Parameter::One(it) => Some(format!("{name}: {it}")),
                Parameter::Rest(it) => Some(format!("...{name}: {it}")),
                Parameter::This => None,
            }
        });
        (written.collect::<Vec<_>>().join(", "), result)
    }
}

impl Declarations {
    /// One line, of which `head` is all before the parameters.
    fn function(&mut self, signature: Signature, indent: &str, head: &str, has_result: bool) -> String {
        let Some(description) = signature.description else {
            return format!("{indent}protected {head}();\n");
        };
        let (docs, (parameters, result)) = (comment(description.docs, indent), description.write(self));
        let result = if has_result { format!(": {result}") } else { String::new() };
        format!("{docs}{indent}{head}({parameters}){result};\n")
    }

    fn definition(
        &mut self,
        Definition { name, item, .. }: &Definition,
        indent: &str,
        keyword: &str,
    ) -> String {
        match item {
            Item::Function(bound) => {
                self.function(bound.signature, indent, &format!("{keyword} function {name}"), true)
            }
            Item::Value(_, type_name) => format!("{indent}{keyword} const {name}: {};\n", type_name(self)),
            Item::Class(class) => {
                let parent = class.parent.map(|parent| format!(" extends {}", self.class_named_by(parent)));
                let (docs, inner) = (comment(class.docs, indent), &format!("{indent}  "));
                let mut body = self.function(class.constructor.signature, inner, "constructor", false);
                for (name, role, member) in &class.members {
                    let head = format!("{}{}", role.prefix(), key(name));
                    body += &self.function(member.signature, inner, &head, *role != Role::Setter);
                }
                format!(
                    "{docs}{indent}{keyword} class {name}{} {{\n{body}{indent}}}\n",
                    parent.unwrap_or_default()
                )
            }
        }
    }
}

fn write(bindings: &Bindings) -> String {
    let definitions = || bindings.definitions.iter().filter(|definition| is_identifier(&definition.name));
    let mut types = Declarations { classes: Vec::new(), aliases: Vec::new() };
    let mut holders = Vec::from([&Holder::Global]);
    for Definition { holder, .. } in definitions().filter(|it| it.holder != Holder::Loader) {
        holders.extend((!holders.contains(&holder)).then_some(holder));
    }
    let mut parts = Vec::new();
    for holder in holders {
        let class_name = |Definition { holder: home, name, item }: &Definition| match (item, home) {
            (Item::Class(class), Holder::Module(module)) if home != holder => {
                Some((class.type_id, format!("import({module:?}).{name}")))
            }
            (Item::Class(class), _) => Some((class.type_id, name.clone())),
            _ => None,
        };
        types.classes = definitions().filter_map(class_name).collect();
        let own = definitions().filter(|definition| definition.holder == *holder);
        match holder {
            Holder::Module(module) => {
                let body: String = own.map(|it| types.definition(it, "  ", "export")).collect();
                parts.push(format!("declare module {module:?} {{\n{body}}}\n"));
            }
            _ => parts.extend(own.map(|it| types.definition(it, "", "declare"))),
        }
    }
    let aliases = types.aliases.iter().map(|(name, definition)| format!("type {name} = {definition};\n"));
    aliases.chain(parts).collect::<Vec<_>>().join("\n")
}

impl Builder {
    /// The text of a `.d.ts` file for the functions, classes and native modules that this builder has so far.
    pub fn typescript_declarations(&self) -> String {
        write(&self.bindings)
    }
}
