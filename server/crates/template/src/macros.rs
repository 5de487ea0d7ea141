//! Macro definitions, each compiled when it is first called.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::Value;
use tidemark_diagnostic::Result;

use crate::compile::Program;
use crate::library::BUILT_IN_PACKAGE;
use crate::{Block, BlockKind, Call, Object, Source, scan_blocks};

/// A macro, generic test or materialization. Cloning is cheap.
#[derive(Clone)]
pub struct Macro(Arc<Definition>);

struct Definition {
    package: String,
    name: String,
    source: Source,
    program: OnceLock<Result<Arc<Program>>>,
}

impl Macro {
    /// The definitions in a file. A test `x` is named `test_x`, and a materialization `x` is named
    /// `materialization_x_<adapter>`.
    pub fn find_all(package: &str, file: &Source) -> Result<Vec<Self>> {
        let blocks = scan_blocks(file, &[BlockKind::Macro, BlockKind::Test, BlockKind::Materialization])?;
        Ok(blocks.into_iter().map(|block| Self::new(package, macro_name(&block), block.whole)).collect())
    }

    pub(crate) fn new(package: &str, name: String, source: Source) -> Self {
        Self(Arc::new(Definition { package: package.to_owned(), name, source, program: OnceLock::new() }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn package(&self) -> &str {
        &self.0.package
    }

    pub fn unique_id(&self) -> String {
        format!("macro.{}.{}", self.package(), self.name())
    }

    /// The definition, with its opening and closing tags.
    pub fn source(&self) -> &Source {
        &self.0.source
    }

    pub fn is_built_in(&self) -> bool {
        self.package() == BUILT_IN_PACKAGE
    }

    pub fn parameters(&self) -> Result<Vec<String>> {
        Ok(self.program()?.signature(Program::MAIN).parameters().to_vec())
    }

    /// Reports a syntax error now rather than at the first call.
    pub fn check(&self) -> Result<()> {
        self.program().map(drop)
    }

    pub(crate) fn program(&self) -> Result<&Arc<Program>> {
        let compile = || Program::of_macro(self.source(), self.is_built_in()).map(Arc::new);
        self.0.program.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    /// Tells definitions apart for as long as their library lives.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

fn macro_name(block: &Block) -> String {
    match block.kind {
        BlockKind::Test => format!("test_{}", block.name),
        BlockKind::Materialization => {
            let mut settings = block.arguments.text().split(',').filter_map(|part| part.split_once('='));
            let adapter = settings.find(|(key, _)| key.trim() == "adapter");
            let adapter = adapter.map_or("default", |(_, name)| name.trim().trim_matches(['\'', '"']));
            format!("materialization_{}_{adapter}", block.name)
        }
        _ => block.name.clone(),
    }
}

impl fmt::Debug for Macro {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.unique_id())
    }
}

impl Object for Macro {
    fn type_name(&self) -> &'static str {
        "macro"
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, call: &Call) -> Result<Value> {
        call.renderer().invoke(self, &call.args, Some(call))
    }

    fn method(&self, name: &str, _: &Call) -> Result<Option<Value>> {
        Ok((name == "get_name").then(|| self.name().into()))
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<macro {}.{}>", self.package(), self.name()))
    }
}
