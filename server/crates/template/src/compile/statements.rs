//! Code for statements.

use std::ops::Range;
use std::sync::LazyLock;

use indexmap::IndexSet;
use minijinja::Value;
use minijinja::machinery::{CodeGenerator, Instruction, Span, ast};
use tidemark_diagnostic::Result;

use super::rewrite::Rewritten;
use super::{Routine, Signature};
use crate::Source;
use crate::run::{Action, Operation};

/// Holds a block's text while its filters are applied. No template can spell the name.
pub(super) const CAPTURED: &str = "captured text";

/// minijinja does not export the type of this instruction's operand, so one is taken from compiled code.
static BEGIN_CAPTURE: LazyLock<Option<Instruction<'static>>> = LazyLock::new(|| {
    let target = ast::Expr::Var(ast::Spanned::new(ast::Var { id: CAPTURED }, Span::default()));
    let block = ast::SetBlock { target, filter: None, body: Vec::new() };
    let mut code = CodeGenerator::new("", "");
    code.compile_stmt(&ast::Stmt::SetBlock(ast::Spanned::new(block, Span::default())));
    code.finish().0.get(0).cloned()
});

/// A construct that `break` and `continue` must close on their way out.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Loop,
    Scope,
    Capture,
}

/// Compiles one routine.
pub(super) struct Compiler<'a, 'text> {
    source: &'a Source,
    text: &'text Rewritten,
    /// The program's `call` blocks so far.
    blocks: &'a mut Vec<Routine<'text>>,
    pub code: CodeGenerator<'text>,
    pub mentioned: IndexSet<&'text str>,
    open: Vec<Open>,
}

impl<'a, 'text> Compiler<'a, 'text> {
    pub fn new(source: &'a Source, text: &'text Rewritten, blocks: &'a mut Vec<Routine<'text>>) -> Self {
        let code = CodeGenerator::new("", &text.text);
        Self { source, text, blocks, code, mentioned: IndexSet::new(), open: Vec::new() }
    }

    pub fn template(mut self, tree: &ast::Stmt<'text>) -> Result<Routine<'text>> {
        self.statement(tree)?;
        Ok(Routine { instructions: self.code.finish().0, signature: Signature::default() })
    }

    pub fn macro_definition(mut self, tree: &ast::Stmt<'text>) -> Result<Routine<'text>> {
        let children = if let ast::Stmt::Template(root) = tree { &root.children[..] } else { &[] };
        let [ast::Stmt::Macro(definition), ..] = children else {
            return Err(self.source.error(0, "this is not a macro definition"));
        };
        let parameters = self.callable(definition)?;
        let special =
            ["varargs", "kwargs", "caller"].into_iter().filter(|name| self.mentioned.contains(name));
        let signature = Signature::new(&parameters, special);
        Ok(Routine { instructions: self.code.finish().0, signature })
    }

    /// Compiles the defaults and the body, and returns the parameters' names.
    fn callable(&mut self, definition: &ast::Spanned<ast::Macro<'text>>) -> Result<Vec<&'text str>> {
        let names: Vec<&str> = (definition.args.iter())
            .filter_map(|parameter| if let ast::Expr::Var(name) = parameter { Some(name.id) } else { None })
            .collect();
        let required = names.len().saturating_sub(definition.defaults.len());
        for ((slot, name), default) in names.iter().enumerate().skip(required).zip(&definition.defaults) {
            self.operation(Action::IsAbsent(slot), default.span(), |_| Ok(0))?;
            self.code.start_if();
            self.expression(default)?;
            self.code.add(Instruction::StoreLocal(name));
            self.code.end_if();
        }
        self.statements(&definition.body)?;
        Ok(names)
    }

    /// Leaves the block on the stack as a callable value, with the present values of the names it uses.
    pub fn call_block_body(&mut self, definition: &ast::Spanned<ast::Macro<'text>>) -> Result<()> {
        let mut inner = Compiler::new(self.source, self.text, self.blocks);
        let parameters = inner.callable(definition)?;
        let Compiler { code, mut mentioned, .. } = inner;
        mentioned.retain(|name| !parameters.contains(name));
        let signature = Signature::new(&parameters, mentioned.iter().copied());
        self.blocks.push(Routine { instructions: code.finish().0, signature });
        // The main routine goes in front of the blocks.
        self.operation(Action::Enclose(self.blocks.len()), definition.span(), |this| {
            for name in &mentioned {
                this.lookup(name);
            }
            Ok(mentioned.len())
        })
    }

    /// Calls `action` with the operands that `operands` compiles and counts.
    pub fn operation(
        &mut self,
        action: Action,
        span: Span,
        operands: impl FnOnce(&mut Self) -> Result<usize>,
    ) -> Result<()> {
        let operation = Operation { action, span: self.range(span) };
        self.code.add(Instruction::LoadConst(Value::from_object(operation)));
        let count = operands(self)? + 1;
        let short = u16::try_from(count).ok();
        if short.is_none() {
            self.code.add(Instruction::LoadConst(count.into()));
        }
        self.code.add(Instruction::CallObject(short));
        Ok(())
    }

    pub fn range(&self, span: Span) -> Range<usize> {
        let original = |offset: u32| self.text.original_offset(offset as usize);
        original(span.start_offset)..original(span.end_offset)
    }

    fn statements(&mut self, body: &[ast::Stmt<'text>]) -> Result<()> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &ast::Stmt<'text>) -> Result<()> {
        use ast::Stmt;
        match statement {
            Stmt::Template(root) => self.statements(&root.children)?,
            Stmt::EmitRaw(raw) => self.raw_text(raw)?,
            Stmt::EmitExpr(emit) => self.emit(emit.expr.span(), |this| this.expression(&emit.expr))?,
            Stmt::IfCond(branch) => {
                self.expression(&branch.expr)?;
                self.code.start_if();
                self.statements(&branch.true_body)?;
                self.code.start_else();
                self.statements(&branch.false_body)?;
                self.code.end_if();
            }
            Stmt::ForLoop(repeat) => self.for_loop(repeat)?,
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_iteration(statement)?,
            Stmt::Set(set) => {
                self.expression(&set.expr)?;
                self.assign(&set.target)?;
            }
            Stmt::SetBlock(set) => {
                self.capture(&set.body)?;
                if let Some(filter) = &set.filter {
                    self.code.add(Instruction::StoreLocal(CAPTURED));
                    self.expression(filter)?;
                }
                self.assign(&set.target)?;
            }
            Stmt::FilterBlock(block) => {
                self.capture(&block.body)?;
                self.code.add(Instruction::StoreLocal(CAPTURED));
                self.emit(block.filter_span, |this| this.expression(&block.filter))?;
            }
            Stmt::WithBlock(block) => {
                block.assignments.iter().try_for_each(|(_, value)| self.expression(value))?;
                self.scoped(|this| {
                    block.assignments.iter().rev().try_for_each(|(target, _)| this.assign(target))?;
                    this.statements(&block.body)
                })?;
            }
            Stmt::CallBlock(block) => {
                self.emit(block.call.span(), |this| this.call(&block.call, Some(&block.macro_decl)))?;
            }
            Stmt::Do(action) => {
                self.call(&action.call, None)?;
                self.code.add(Instruction::DiscardTop);
            }
            Stmt::Block(block) => self.scoped(|this| this.statements(&block.body))?,
            Stmt::AutoEscape(block) => self.scoped(|this| this.statements(&block.body))?,
            // dbt renames a macro that is defined in a model, so nothing can call it.
            Stmt::Macro(_) => {}
            Stmt::Import(import) => self.refuse_loading(import.span())?,
            Stmt::FromImport(import) => self.refuse_loading(import.span())?,
            Stmt::Extends(extends) => self.refuse_loading(extends.span())?,
            Stmt::Include(include) => self.refuse_loading(include.span())?,
        }
        Ok(())
    }

    fn refuse_loading(&self, span: Span) -> Result<()> {
        Err((self.source.error(self.range(span).start, "a dbt template cannot load another file"))
            .hint("put the shared text in a macro; every macro can be called without importing it"))
    }

    /// Short text is not counted: the limit on iterations bounds it well enough.
    fn raw_text(&mut self, raw: &ast::Spanned<ast::EmitRaw<'text>>) -> Result<()> {
        if raw.raw.len() > 32 {
            self.charge(raw.raw.len(), raw.span())?;
        }
        self.code.add(Instruction::EmitRaw(raw.raw));
        Ok(())
    }

    fn charge(&mut self, output_bytes: usize, span: Span) -> Result<()> {
        self.operation(Action::Charge(output_bytes), span, |_| Ok(0))?;
        self.code.add(Instruction::DiscardTop);
        Ok(())
    }

    fn emit(&mut self, span: Span, value: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let is_output = !self.open.contains(&Open::Capture);
        self.operation(Action::Print { is_output }, span, |this| value(this).map(|()| 1))?;
        self.code.add(Instruction::Emit);
        Ok(())
    }

    fn inside(&mut self, construct: Open, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.open.push(construct);
        body(self)?;
        self.open.pop();
        Ok(())
    }

    fn scoped(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.code.add(Instruction::PushWith);
        self.inside(Open::Scope, body)?;
        self.code.add(Instruction::PopFrame);
        Ok(())
    }

    /// Leaves the text of `body` on the stack. Assignments inside it do not outlive it.
    fn capture(&mut self, body: &[ast::Stmt<'text>]) -> Result<()> {
        let Some(begin) = BEGIN_CAPTURE.clone() else { bail!("minijinja cannot capture a block") };
        self.code.add(begin);
        self.inside(Open::Capture, |this| this.scoped(|this| this.statements(body)))?;
        self.code.add(Instruction::EndCapture);
        Ok(())
    }

    fn for_loop(&mut self, repeat: &ast::ForLoop<'text>) -> Result<()> {
        match &repeat.filter_expr {
            Some(condition) => self.filtered_items(repeat, condition)?,
            None => self.items(&repeat.iter)?,
        }
        self.code.start_for_loop(true, repeat.recursive);
        self.charge(0, repeat.iter.span())?;
        self.assign(&repeat.target)?;
        self.inside(Open::Loop, |this| this.statements(&repeat.body))?;
        self.code.end_for_loop(!repeat.else_body.is_empty());
        if !repeat.else_body.is_empty() {
            self.code.start_if();
            self.scoped(|this| this.statements(&repeat.else_body))?;
            self.code.end_if();
        }
        Ok(())
    }

    pub fn items(&mut self, collection: &ast::Expr<'text>) -> Result<()> {
        self.apply(Action::Iterate, collection.span(), [collection])
    }

    /// Piles the items that pass on the stack, under their count, and makes a list of them.
    fn filtered_items(&mut self, repeat: &ast::ForLoop<'text>, condition: &ast::Expr<'text>) -> Result<()> {
        self.code.add(Instruction::LoadConst(0.into()));
        self.items(&repeat.iter)?;
        self.code.start_for_loop(false, false);
        self.charge(0, condition.span())?;
        self.code.add(Instruction::DupTop);
        self.assign(&repeat.target)?;
        self.expression(condition)?;
        self.code.start_if();
        self.code.add(Instruction::Swap);
        self.code.add(Instruction::LoadConst(1.into()));
        self.code.add(Instruction::Add);
        self.code.start_else();
        self.code.add(Instruction::DiscardTop);
        self.code.end_if();
        self.code.end_for_loop(false);
        self.code.add(Instruction::BuildList(None));
        Ok(())
    }

    fn leave_iteration(&mut self, jump: &ast::Stmt<'text>) -> Result<()> {
        let Some(innermost) = self.open.iter().rposition(|open| *open == Open::Loop) else {
            return Err(self.source.error(0, "`break` and `continue` must be directly inside a loop"));
        };
        for open in self.open[innermost + 1..].iter().rev() {
            if *open == Open::Scope {
                self.code.add(Instruction::PopFrame);
            } else {
                self.code.add(Instruction::EndCapture);
                self.code.add(Instruction::DiscardTop);
            }
        }
        self.code.compile_stmt(jump);
        Ok(())
    }

    /// Stores the value on top of the stack.
    fn assign(&mut self, target: &ast::Expr<'text>) -> Result<()> {
        let top = |this: &mut Self| this.code.add(Instruction::Swap);
        match target {
            ast::Expr::List(targets) => {
                self.operation(Action::Unpack(targets.items.len()), targets.span(), |this| {
                    top(this);
                    Ok(1)
                })?;
                self.code.add(Instruction::UnpackList(targets.items.len()));
                targets.items.iter().try_for_each(|target| self.assign(target))?;
            }
            ast::Expr::GetAttr(field) => {
                self.operation(Action::SetAttribute(field.name.into()), field.span(), |this| {
                    top(this);
                    this.expression(&field.expr).map(|()| 2)
                })?;
                self.code.add(Instruction::DiscardTop);
            }
            name => self.code.compile_assignment(name),
        }
        Ok(())
    }
}
