//! Runs compiled routines on minijinja's virtual machine.
//!
//! Each macro call is a run of its own, so a compiled macro is tied to no node and no thread.

mod operation;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use minijinja::{AutoEscape, Environment, ErrorKind, Value, machinery};
use parking_lot::Mutex;
use tidemark_diagnostic::{Diagnostic, Result};

pub(crate) use self::operation::{Action, Callee, Operation, Passing};
use crate::compile::Program;
use crate::{Call, Object, Renderer, limits, value};

/// The name under which operations find their [`Frame`]. No template can spell it.
const FRAME: &str = "";

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.set_debug(false);
    environment
});

thread_local! {
    /// Why the machine is being stopped. Its own error type cannot carry either.
    static FAILURE: Cell<Option<Diagnostic>> = const { Cell::new(None) };
    static RETURNED: Cell<Option<Value>> = const { Cell::new(None) };
}

/// Ends the innermost macro call with `value`. Pass the error on.
pub(crate) fn leave_macro(value: Value) -> Diagnostic {
    RETURNED.set(Some(value));
    Diagnostic::default()
}

/// Whether an error is only [`leave_macro`] on its way up.
pub(crate) fn is_return(error: &Diagnostic) -> bool {
    let returned = RETURNED.take();
    let is_pending = returned.is_some();
    RETURNED.set(returned);
    is_pending && error.message.is_empty()
}

/// The template's text and, if `native` and that text is all one expression's, the expression's value.
pub(crate) fn template(
    renderer: &Renderer,
    program: &Arc<Program>,
    native: bool,
) -> Result<(String, Option<Value>)> {
    let frame = Arc::new(Frame {
        forgives_undefined: renderer.is_parsing(),
        native: native.then(Native::default),
        ..Frame::new(renderer, program, Program::MAIN, Vec::new())
    });
    let text = frame.run().map_err(|error| match RETURNED.take() {
        Some(_) => {
            program.source.error(0, "`return` is used outside a macro").hint("print the value instead")
        }
        None => error,
    })?;
    let lone = frame.native.as_ref().map(|native| native.lone_value(text.len())).transpose()?.flatten();
    Ok((text, lone))
}

/// What a render for a value notes on its way.
#[derive(Default)]
pub(crate) struct Native {
    /// Each value printed, and the length of its text.
    printed: Mutex<Vec<(Value, usize)>>,
    /// What `as_bool` or `as_number` could not convert. That is an error only if it is the result.
    pub unconverted: Mutex<Vec<(Value, Diagnostic)>>,
}

impl Native {
    fn lone_value(&self, text_length: usize) -> Result<Option<Value>> {
        let lone = match self.printed.lock().as_slice() {
            [(value, length)] if *length == text_length => value.clone(),
            _ => return Ok(None),
        };
        match self.unconverted.lock().iter().find(|(value, _)| value::equals(value, &lone)) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(Some(lone)),
        }
    }
}

pub(crate) fn macro_body(
    renderer: &Renderer,
    program: &Arc<Program>,
    values: Vec<Option<Value>>,
) -> Result<Value> {
    // An undefined value from a node's own text stays harmless inside the macros it is passed to.
    let forgives_undefined = renderer.is_parsing() && values.iter().flatten().any(Value::is_undefined);
    let frame = Frame { forgives_undefined, ..Frame::new(renderer, program, Program::MAIN, values) };
    Arc::new(frame).run().map(Value::from).or_else(|error| RETURNED.take().ok_or(error))
}

/// One run of a routine. The machine asks it for every name that the routine has not set.
struct Frame {
    renderer: Renderer,
    program: Arc<Program>,
    routine: usize,
    /// One for each name of the routine's signature.
    values: Vec<Option<Value>>,
    /// Whether calling an undefined value, or looking inside it, gives undefined again.
    forgives_undefined: bool,
    /// The bytes printed so far, apart from short pieces of fixed text.
    written: AtomicUsize,
    native: Option<Native>,
}

impl Frame {
    fn new(renderer: &Renderer, program: &Arc<Program>, routine: usize, values: Vec<Option<Value>>) -> Self {
        let (renderer, program) = (renderer.clone(), program.clone());
        Self {
            renderer,
            program,
            routine,
            values,
            forgives_undefined: false,
            written: AtomicUsize::new(0),
            native: None,
        }
    }

    fn run(self: &Arc<Self>) -> Result<String> {
        limits::deeper_call(|| {
            // Starting the machine costs as much as many operations.
            limits::spend(20)?;
            let mut text = String::new();
            let outcome = machinery::eval(
                &ENVIRONMENT,
                self.program.instructions(self.routine),
                Value::from_dyn_object(self.clone()),
                &BTreeMap::new(),
                &mut machinery::make_string_output(&mut text),
                AutoEscape::None,
            )
            .map(drop);
            match outcome {
                Ok(()) => limits::allow_text(text.len()).map(|()| text),
                Err(error) => Err(FAILURE.take().unwrap_or_else(|| self.locate(machine_error(&error), 0))),
            }
        })
    }

    fn allow_output(&self, bytes: usize) -> Result<()> {
        limits::allow_size(self.written.fetch_add(bytes, Ordering::Relaxed) + bytes)
    }

    /// An error inside a built-in macro is left for the user's own call to claim.
    fn locate(&self, error: Diagnostic, offset: usize) -> Diagnostic {
        if self.program.is_built_in || is_return(&error) {
            return error;
        }
        error.or_at(|| self.program.source.place(offset))
    }

    fn stop(&self, error: Diagnostic, offset: usize) -> minijinja::Error {
        FAILURE.set(Some(self.locate(error, offset)));
        ErrorKind::InvalidOperation.into()
    }
}

fn machine_error(error: &minijinja::Error) -> Diagnostic {
    Diagnostic::new(error.detail().map_or_else(|| error.kind().to_string(), str::to_owned))
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.source.fmt(f)
    }
}

impl minijinja::value::Object for Frame {
    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if name == FRAME {
            return Some(Value::from_dyn_object(self.clone()));
        }
        match self.program.signature(self.routine).slot(name) {
            Some(slot) => self.values.get(slot)?.clone(),
            None => self.renderer.lookup(name),
        }
    }
}

/// The body of a `call` block, which the macro knows as `caller`.
struct Caller {
    program: Arc<Program>,
    routine: usize,
    enclosed: Vec<Value>,
    forgives_undefined: bool,
}

impl Object for Caller {
    fn type_name(&self) -> &'static str {
        "caller"
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, call: &Call) -> Result<Value> {
        let signature = self.program.signature(self.routine);
        let mut values = signature.bind(&call.args)?;
        values.truncate(signature.parameters().len());
        values.extend(self.enclosed.iter().cloned().map(Some));
        let frame = Frame::new(call.renderer(), &self.program, self.routine, values);
        Arc::new(Frame { forgives_undefined: self.forgives_undefined, ..frame }).run().map(Value::from)
    }
}
