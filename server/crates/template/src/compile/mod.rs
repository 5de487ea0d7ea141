//! Turns Jinja into instructions for minijinja's virtual machine.
//!
//! minijinja parses the text and runs control flow and scopes. Whatever Python does differently (calls,
//! attributes, arithmetic, printing) is compiled to a call of a [`crate::run::Operation`]. This module
//! and [`crate::run`] are the only users of minijinja's unstable machinery.

mod expressions;
mod literal;
mod rewrite;
mod signature;
mod statements;

use std::fmt;
use std::sync::Arc;

use minijinja::machinery::{self, Instructions, ast};
use minijinja::syntax::SyntaxConfig;
use self_cell::self_cell;
use tidemark_diagnostic::{Diagnostic, Result};

pub(crate) use self::literal::parse_literal;
use self::rewrite::Rewritten;
pub(crate) use self::signature::Signature;
use self::statements::Compiler;
use crate::Source;

/// Whether dbt would hand `text` to Jinja at all.
pub fn has_jinja(text: &str) -> bool {
    text.as_bytes().windows(2).any(|pair| matches!(pair, [b'{', b'{' | b'%' | b'#']))
}

/// Compiled text, ready to be rendered any number of times. Cloning is cheap.
#[derive(Clone)]
pub struct Template(Arc<Program>);

impl Template {
    pub fn compile(source: &Source) -> Result<Self> {
        Program::compile(source, false, |compiler, tree| compiler.template(tree)).map(Arc::new).map(Self)
    }

    pub fn source(&self) -> &Source {
        &self.0.source
    }

    pub(crate) fn program(&self) -> &Arc<Program> {
        &self.0
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source().fmt(f)
    }
}

/// The body of a template, of a macro or of a `call` block.
struct Routine<'text> {
    instructions: Instructions<'text>,
    signature: Signature,
}

type Routines<'text> = Vec<Routine<'text>>;

self_cell!(
    struct Code {
        owner: Rewritten,
        #[covariant]
        dependent: Routines,
    }
);

/// A template or a macro, with the `call` blocks inside it.
pub(crate) struct Program {
    pub source: Source,
    pub is_built_in: bool,
    code: Code,
}

impl Program {
    /// The routine that a run starts with.
    pub const MAIN: usize = 0;

    pub fn of_macro(source: &Source, is_built_in: bool) -> Result<Self> {
        Self::compile(source, is_built_in, |compiler, tree| compiler.macro_definition(tree))
    }

    fn compile(
        source: &Source,
        is_built_in: bool,
        generate: impl for<'text> Fn(Compiler<'_, 'text>, &ast::Stmt<'text>) -> Result<Routine<'text>>,
    ) -> Result<Self> {
        let attempt = |text| -> Result<Code> {
            Code::try_new(text, |text| {
                let tree = machinery::parse(&text.text, "", SyntaxConfig::default())
                    .map_err(|error| syntax_error(source, text, &error))?;
                let mut blocks = Vec::new();
                let main = generate(Compiler::new(source, text, &mut blocks), &tree)?;
                blocks.insert(Self::MAIN, main);
                Ok(blocks)
            })
        };
        // Most text needs no rewriting, and finding that out costs as much as parsing it.
        let plain = rewrite::is_optional(source.text()).then(|| attempt(Rewritten::unchanged(source)));
        let code = match plain {
            Some(Ok(code)) => code,
            _ => attempt(rewrite::rewrite(source)?)?,
        };
        Ok(Self { source: source.clone(), is_built_in, code })
    }

    pub fn instructions(&self, routine: usize) -> &Instructions<'_> {
        &self.code.borrow_dependent()[routine].instructions
    }

    pub fn signature(&self, routine: usize) -> &Signature {
        &self.code.borrow_dependent()[routine].signature
    }
}

fn syntax_error(source: &Source, text: &Rewritten, error: &minijinja::Error) -> Diagnostic {
    let offset = error.range().map_or_else(
        || {
            text.text
                .split_inclusive('\n')
                .take(error.line().unwrap_or(1).saturating_sub(1))
                .map(str::len)
                .sum()
        },
        |range| range.start,
    );
    let detail = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
    let hint = if detail.contains("end of input") || detail.contains("unknown statement end") {
        "check that every `{{`, `{% if %}`, `{% for %}` and block `{% set %}` is closed, in order"
    } else {
        "check the brackets, commas and quotation marks here; `{{ }}` is not used inside a Jinja expression"
    };
    source.error(text.original_offset(offset), format!("Jinja syntax error: {detail}")).hint(hint)
}
