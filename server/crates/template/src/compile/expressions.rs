//! Code for expressions. Each leaves one value on the stack.

use minijinja::Value;
use minijinja::machinery::{Instruction, Span, ast};
use tidemark_diagnostic::Result;

use super::statements::{CAPTURED, Compiler};
use crate::filters;
use crate::run::{Action, Callee, Passing};
use crate::value::{Arithmetic, Comparison};

/// Holds the middle operand of `a < b < c`. No template can spell the name.
const COMPARED: &str = "compared value";

type CallBlock<'a, 'text> = &'a ast::Spanned<ast::Macro<'text>>;

impl<'text> Compiler<'_, 'text> {
    pub fn expression(&mut self, expression: &ast::Expr<'text>) -> Result<()> {
        use ast::Expr;
        let span = expression.span();
        match expression {
            Expr::Const(constant) => self.constant(constant.value.clone()),
            Expr::Var(name) => self.lookup(name.id),
            Expr::List(list) => self.apply(Action::List, span, &list.items)?,
            Expr::Tuple(tuple) => self.apply(Action::Tuple, span, &tuple.items)?,
            Expr::Map(map) => {
                self.apply(Action::Dict, span, itertools::interleave(&map.keys, &map.values))?;
            }
            Expr::GetAttr(get) => {
                self.apply(Action::Attribute(get.name.into()), extent(&get.expr), [&get.expr])?;
            }
            Expr::GetItem(get) => {
                self.apply(Action::Item, extent(&get.expr), [&get.expr, &get.subscript_expr])?;
            }
            Expr::Slice(slice) => self.operation(Action::Slice, extent(&slice.expr), |this| {
                this.expression(&slice.expr)?;
                for bound in [&slice.start, &slice.stop, &slice.step] {
                    this.expression_or(bound.as_ref(), Value::from(()))?;
                }
                Ok(4)
            })?,
            Expr::UnaryOp(unary) if matches!(unary.op, ast::UnaryOpKind::Neg) => {
                self.apply(Action::Negate, span, [&unary.expr])?;
            }
            Expr::UnaryOp(unary) => {
                self.expression(&unary.expr)?;
                self.code.add(Instruction::Not);
            }
            Expr::BinOp(binary) => self.binary(binary, extent(expression))?,
            Expr::Compare(chain) => self.comparison_chain(chain)?,
            Expr::IfExpr(choice) => {
                self.expression(&choice.test_expr)?;
                self.code.start_if();
                self.expression(&choice.true_expr)?;
                self.code.start_else();
                self.expression_or(choice.false_expr.as_ref(), Value::UNDEFINED)?;
                self.code.end_if();
            }
            Expr::Filter(filter) => {
                let callee = filters::filter(filter.name).map_or_else(Callee::Unknown, Callee::Filter);
                self.invocation(callee, span, filter.expr.as_ref(), &filter.args, None)?;
            }
            Expr::Test(test) => {
                let callee = filters::test(test.name).map_or_else(Callee::Unknown, Callee::Test);
                self.invocation(callee, span, Some(&test.expr), &test.args, None)?;
            }
            Expr::Call(call) => self.call(call, None)?,
        }
        Ok(())
    }

    fn expression_or(&mut self, expression: Option<&ast::Expr<'text>>, absent: Value) -> Result<()> {
        match expression {
            Some(expression) => self.expression(expression)?,
            None => self.constant(absent),
        }
        Ok(())
    }

    fn constant(&mut self, value: Value) {
        self.code.add(Instruction::LoadConst(value));
    }

    pub fn lookup(&mut self, name: &'text str) {
        self.mentioned.insert(name);
        self.code.add(Instruction::Lookup(name));
    }

    pub fn apply<'tree>(
        &mut self,
        action: Action,
        span: Span,
        operands: impl IntoIterator<Item = &'tree ast::Expr<'text>>,
    ) -> Result<()>
    where
        'text: 'tree,
    {
        self.operation(action, span, |this| {
            operands.into_iter().try_fold(0, |count, operand| this.expression(operand).map(|()| count + 1))
        })
    }

    fn binary(&mut self, binary: &ast::BinOp<'text>, span: Span) -> Result<()> {
        use ast::BinOpKind as Kind;
        let action = match binary.op {
            Kind::ScAnd | Kind::ScOr => {
                self.code.start_sc_bool();
                self.expression(&binary.left)?;
                self.code.sc_bool(matches!(binary.op, Kind::ScAnd));
                self.expression(&binary.right)?;
                self.code.end_sc_bool();
                return Ok(());
            }
            Kind::Concat => return self.apply(Action::Concatenate, span, concatenated(binary)),
            Kind::Add => Action::Arithmetic(Arithmetic::Add),
            Kind::Sub => Action::Arithmetic(Arithmetic::Subtract),
            Kind::Mul => Action::Arithmetic(Arithmetic::Multiply),
            Kind::Div => Action::Arithmetic(Arithmetic::Divide),
            Kind::FloorDiv => Action::Arithmetic(Arithmetic::FloorDivide),
            Kind::Rem => Action::Arithmetic(Arithmetic::Remainder),
            Kind::Pow => Action::Arithmetic(Arithmetic::Power),
            Kind::Eq => Action::Compare(Comparison::Equal),
            Kind::Ne => Action::Compare(Comparison::NotEqual),
            Kind::Lt => Action::Compare(Comparison::Less),
            Kind::Lte => Action::Compare(Comparison::AtMost),
            Kind::Gt => Action::Compare(Comparison::Greater),
            Kind::Gte => Action::Compare(Comparison::AtLeast),
            Kind::In => Action::Compare(Comparison::In),
        };
        self.apply(action, span, [&binary.left, &binary.right])
    }

    fn comparison_chain(&mut self, chain: &ast::Compare<'text>) -> Result<()> {
        use ast::CompareOpKind as Kind;
        self.expression(&chain.expr)?;
        self.code.add(Instruction::StoreLocal(COMPARED));
        self.code.start_sc_bool();
        for (index, link) in chain.ops.iter().enumerate() {
            if index > 0 {
                self.code.sc_bool(true);
            }
            let comparison = match link.op {
                Kind::Eq => Comparison::Equal,
                Kind::Ne => Comparison::NotEqual,
                Kind::Lt => Comparison::Less,
                Kind::Lte => Comparison::AtMost,
                Kind::Gt => Comparison::Greater,
                Kind::Gte => Comparison::AtLeast,
                Kind::In => Comparison::In,
                Kind::NotIn => Comparison::NotIn,
            };
            self.operation(Action::Compare(comparison), link.expr.span(), |this| {
                this.code.add(Instruction::Lookup(COMPARED));
                this.expression(&link.expr)?;
                this.code.add(Instruction::DupTop);
                this.code.add(Instruction::StoreLocal(COMPARED));
                Ok(2)
            })?;
        }
        self.code.end_sc_bool();
        Ok(())
    }

    pub fn call(&mut self, call: &ast::Call<'text>, block: Option<CallBlock<'_, 'text>>) -> Result<()> {
        match (&call.expr, &call.args[..]) {
            (ast::Expr::Var(name), [ast::CallArg::Pos(children)]) if name.id == "loop" => {
                self.items(children)?;
                self.code.add(Instruction::CallFunction(name.id, Some(1)));
                Ok(())
            }
            (ast::Expr::GetAttr(get), args) => self.invocation(
                Callee::Method(get.name.into()),
                extent(&get.expr),
                Some(&get.expr),
                args,
                block,
            ),
            (callee, args) => self.invocation(Callee::Value, extent(callee), Some(callee), args, block),
        }
    }

    /// `subject` is the function, the method's owner or the filtered value. A filter has none when it is
    /// applied to a block.
    fn invocation(
        &mut self,
        callee: Callee,
        span: Span,
        subject: Option<&ast::Expr<'text>>,
        args: &[ast::CallArg<'text>],
        block: Option<CallBlock<'_, 'text>>,
    ) -> Result<()> {
        let (mut passing, values): (Vec<_>, Vec<_>) = (args.iter())
            .map(|arg| match arg {
                ast::CallArg::Pos(value) => (Passing::Positional, value),
                ast::CallArg::Kwarg(name, value) => (Passing::Named((*name).into()), value),
                ast::CallArg::PosSplat(value) => (Passing::SpreadPositional, value),
                ast::CallArg::KwargSplat(value) => (Passing::SpreadNamed, value),
            })
            .unzip();
        passing.extend(block.map(|_| Passing::Named("caller".into())));
        let count = passing.len() + 1;
        self.operation(Action::Call(callee, passing), span, |this| {
            match subject {
                Some(subject) => this.expression(subject)?,
                None => _ = this.code.add(Instruction::Lookup(CAPTURED)),
            }
            values.into_iter().try_for_each(|value| this.expression(value))?;
            block.map(|block| this.call_block_body(block)).transpose()?;
            Ok(count)
        })
    }
}

/// The parts of `a ~ b ~ c`, which are joined in one step.
fn concatenated<'tree, 'text>(mut link: &'tree ast::BinOp<'text>) -> Vec<&'tree ast::Expr<'text>> {
    let mut parts = vec![&link.right];
    while let ast::Expr::BinOp(inner) = &link.left
        && matches!(inner.op, ast::BinOpKind::Concat)
    {
        link = inner;
        parts.push(&link.right);
    }
    parts.push(&link.left);
    parts.reverse();
    parts
}

/// The span of all of `a.b(c)[d]`. The parser's own covers only the last links of such a chain.
fn extent(expression: &ast::Expr) -> Span {
    let mut first = expression;
    loop {
        first = match first {
            ast::Expr::GetAttr(get) => &get.expr,
            ast::Expr::GetItem(get) => &get.expr,
            ast::Expr::Call(call) => &call.expr,
            ast::Expr::BinOp(binary) => &binary.left,
            _ => return Span { start_offset: first.span().start_offset, ..expression.span() },
        };
    }
}
