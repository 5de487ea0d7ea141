//! The operations that follow Python rather than minijinja.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use minijinja::{ErrorKind, State, Value};
use tidemark_diagnostic::{Diagnostic, Result};

use super::{Caller, FRAME, Frame, machine_error};
use crate::call::Site;
use crate::filters::{Filter, Test};
use crate::value::{self, Arithmetic, Comparison, Namespace};
use crate::{Args, Call, context, limits};

/// A constant in compiled code, which the machine calls with the operands.
pub(crate) struct Operation {
    pub action: Action,
    /// Where errors point. For an action on a subject, exactly the subject's text.
    pub span: Range<usize>,
}

pub(crate) enum Action {
    List,
    Tuple,
    Dict,
    Attribute(Box<str>),
    SetAttribute(Box<str>),
    Item,
    Slice,
    Negate,
    Arithmetic(Arithmetic),
    Compare(Comparison),
    Concatenate,
    Call(Callee, Vec<Passing>),
    /// Makes a value's text. It is output unless a block is capturing it.
    Print {
        is_output: bool,
    },
    /// Makes something that the machine can loop over.
    Iterate,
    /// Makes a list of exactly this many items.
    Unpack(usize),
    /// Whether the parameter in this slot needs its default.
    IsAbsent(usize),
    /// Makes a `caller` of this routine.
    Enclose(usize),
    /// Pays for one iteration, or for this many bytes of fixed output.
    Charge(usize),
}

pub(crate) enum Callee {
    Value,
    Method(Box<str>),
    Filter(Filter),
    Test(Test),
    /// A filter or test that does not exist, which is an error only if it is reached.
    Unknown(Diagnostic),
}

/// How an operand is passed to a call.
pub(crate) enum Passing {
    Positional,
    Named(Arc<str>),
    SpreadPositional,
    SpreadNamed,
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "operation at {:?}", self.span)
    }
}

impl minijinja::value::Object for Operation {
    fn call(self: &Arc<Self>, state: &mut State, operands: &[Value]) -> Result<Value, minijinja::Error> {
        let frame = state.lookup(FRAME).unwrap_or_default();
        let frame = frame.downcast_object_ref::<Frame>().ok_or(ErrorKind::InvalidOperation)?;
        let outcome = limits::spend(1).and_then(|()| self.perform(frame, state, operands));
        outcome.map_err(|error| frame.stop(error, self.span.start))
    }
}

impl Operation {
    fn perform(&self, frame: &Frame, state: &mut State, operands: &[Value]) -> Result<Value> {
        let all = || operands.iter().cloned();
        match (&self.action, operands) {
            (Action::Print { is_output }, [value]) => print(frame, value, *is_output),
            (
                Action::Attribute(_)
                | Action::Item
                | Action::Slice
                | Action::Call(Callee::Value | Callee::Method(_), _),
                [subject, ..],
            ) if subject.is_undefined() => self.use_undefined(frame, None),
            (Action::Call(callee, passing), [subject, rest @ ..]) => {
                let (source, native) = (&frame.program.source, frame.native.as_ref());
                let site = Site { renderer: &frame.renderer, source, offset: self.span.start, native };
                self.invoke(frame, state, callee, subject, &Call { args: arguments(passing, rest)?, site })
            }
            (Action::Attribute(name), [subject]) => Ok(value::attribute(subject, name).unwrap_or_default()),
            (Action::Item, [subject, key]) => Ok(value::item(subject, key).unwrap_or_default()),
            (Action::Slice, [subject, start, end, step]) => value::slice(subject, start, end, step),
            (Action::SetAttribute(name), [value, owner]) => Namespace::assign(owner, name, value),
            (Action::List, _) => Ok(value::list(all())),
            (Action::Tuple, _) => Ok(value::tuple(all())),
            (Action::Dict, _) => value::checked_dict(all().tuples()),
            (Action::Negate, [number]) => Arithmetic::Multiply.apply_to_numbers(number, &Value::from(-1)),
            (Action::Arithmetic(operator), [left, right]) => operator.apply(left, right),
            (Action::Compare(comparison), [left, right]) => comparison.holds(left, right).map(Value::from),
            (Action::Concatenate, _) => value::join(operands, "").map(Value::from),
            (Action::Iterate, [collection]) => value::iterable(collection),
            (Action::Unpack(count), [collection]) => match value::items(collection)? {
                items if items.len() == *count => Ok(items.into()),
                items => bail!("cannot unpack {} values into {count} names", items.len()),
            },
            (Action::IsAbsent(slot), _) => Ok(matches!(frame.values.get(*slot), Some(None)).into()),
            (Action::Enclose(routine), _) => Ok(value::object(Caller {
                program: frame.program.clone(),
                routine: *routine,
                enclosed: operands.to_vec(),
                forgives_undefined: frame.forgives_undefined,
            })),
            // The machine's own instructions are not counted, so this stands for them too.
            (Action::Charge(bytes), _) => {
                limits::spend(8).and(frame.allow_output(*bytes)).map(|()| Value::UNDEFINED)
            }
            _ => bail!("an operation got the wrong number of operands"),
        }
    }

    fn invoke(
        &self,
        frame: &Frame,
        state: &mut State,
        callee: &Callee,
        subject: &Value,
        call: &Call,
    ) -> Result<Value> {
        match callee {
            Callee::Value => value::call(subject, call),
            Callee::Filter(filter) => filter(subject, call),
            Callee::Test(test) => test(subject, call).map(Value::from),
            Callee::Unknown(error) => Err(error.clone()),
            Callee::Method(name) if value::is_loop(subject) && !call.args.positional.is_empty() => {
                subject.call_method(state, name, &call.args.positional).map_err(|error| machine_error(&error))
            }
            Callee::Method(name) => match value::call_method(subject, name, call)? {
                Some(result) => Ok(result),
                None => self.use_undefined(frame, Some((subject, name))),
            },
        }
    }

    /// The subject is undefined, or lacks the method that is called on it.
    fn use_undefined(&self, frame: &Frame, method: Option<(&Value, &str)>) -> Result<Value> {
        if frame.forgives_undefined {
            return Ok(Value::UNDEFINED);
        }
        let written = frame.program.source.text().get(self.span.clone()).unwrap_or("the value");
        Err(match method {
            Some((subject, name)) => context::missing_method(subject, written, name),
            None => context::undefined_name(&frame.renderer, written),
        })
    }
}

fn print(frame: &Frame, value: &Value, is_output: bool) -> Result<Value> {
    let text = if value.as_str().is_some() { value.clone() } else { value::to_text(value)?.into() };
    let length = text.as_str().map_or(0, str::len);
    frame.allow_output(length)?;
    if let Some(native) = frame.native.as_ref().filter(|_| is_output) {
        native.printed.lock().push((value.clone(), length));
    }
    Ok(text)
}

fn arguments(passing: &[Passing], operands: &[Value]) -> Result<Args> {
    let mut args = Args::default();
    for (passing, operand) in passing.iter().zip(operands) {
        match passing {
            Passing::Positional => args.positional.push(operand.clone()),
            Passing::Named(name) => args.named.push((name.clone(), operand.clone())),
            Passing::SpreadPositional => args.positional.extend(value::items(operand)?),
            Passing::SpreadNamed => {
                for (key, value) in value::entries(operand)? {
                    let Some(name) = key.to_str() else { bail!("the keys after `**` must be text") };
                    args.named.push((name, value));
                }
            }
        }
    }
    Ok(args)
}
