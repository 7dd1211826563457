//! The language of guards and actions, which JavaScript and C++ both lower into.
//!
//! Each operator has one meaning for each [`Mode`]. A front end spells out its language's conversions.

use crate::machine::{Site, StateId, VariableId};
use crate::value::{Name, Type, Value, Width};

/// A position in [`Machine::functions`](crate::machine::Machine::functions).
pub type FunctionId = usize;

/// A position in [`Machine::opaque`](crate::machine::Machine::opaque).
pub type OpaqueId = usize;

/// Stands for a snippet where a symbolic value met an operation that terms cannot express, such as a square root.
pub const UNSOLVED: OpaqueId = OpaqueId::MAX;

/// Stands for a snippet where the solver could not decide a condition.
pub const UNDECIDED: OpaqueId = UNSOLVED - 1;

/// The number of a local variable within its [`Code`]. Each run of the code has its own, which start undefined.
pub type LocalId = usize;

/// A guard, an action or the body of a function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// Where it is written.
    pub site: Site,
    /// How it is written.
    pub text: String,
    /// What it does. A guard returns its answer. A function finds its arguments in its first locals.
    pub body: Vec<Statement>,
}

/// Code that cannot be interpreted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// Where it is written.
    pub site: Site,
    /// How it is written.
    pub text: String,
    /// Why it is opaque, such as "calls `rand`".
    pub reason: String,
    /// The variables that it may write. Running it makes them unknown.
    pub writes: Vec<VariableId>,
    /// The locals of the surrounding code that it may write.
    pub writes_locals: Vec<LocalId>,
    /// Whether it may send outputs. If so, a step that runs it does not know all its outputs.
    pub may_send: bool,
    /// The events of the timers that it may start or cancel.
    pub timers: Vec<Name>,
    /// What it may do to the machine's own queues.
    pub queueing: Queueing,
    /// Whether it may throw a JavaScript error.
    pub may_throw: bool,
}

/// What opaque code may do to the machine's own queues. Each includes the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Queueing {
    /// Nothing.
    #[default]
    Nothing,
    /// It may defer the event at hand, and recall or purge those that were deferred.
    Defers,
    /// It may send the machine any event, or stop it.
    Anything,
}

/// A statement.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// Evaluates an expression for its effects.
    Do(Expr),
    /// Runs the first block if the condition holds, and otherwise the second.
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// Repeats `body` and then `next` while `condition` holds.
    Loop {
        /// Whether to go on.
        condition: Expr,
        /// What is repeated.
        body: Vec<Statement>,
        /// What follows each round, even one that [`Statement::Continue`] ended.
        next: Vec<Statement>,
        /// Whether the first round runs without a test, as in `do … while`.
        runs_once: bool,
    },
    /// A block that [`Statement::Break`] leaves, as a `switch` is.
    Breakable(Vec<Statement>),
    /// Leaves the innermost loop or breakable block.
    Break,
    /// Ends this round of the innermost loop.
    Continue,
    /// Ends the code with a value.
    Return(Expr),
}

/// An expression. Operands are evaluated from left to right.
///
/// As a condition, a value holds unless it is false, zero, NaN, empty text, null or undefined.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A constant.
    Constant(Value),
    /// A variable of the machine.
    Variable(VariableId),
    /// A local variable.
    Local(LocalId),
    /// The name of the event that is being handled, whole: `port.signal` in UML-RT.
    EventName,
    /// The payload of that event: a record of its arguments.
    Payload,
    /// One of those arguments, by position.
    Argument(usize),
    /// Whether a state is active.
    Active(StateId),
    /// A field of a record by name, or an item of a list or text by position.
    ///
    /// What is not there is undefined in [`Mode::Script`], and a fault in any other.
    Member(Mode, Box<Expr>, Box<Expr>),
    /// A new list.
    List(Vec<Expr>),
    /// A new record.
    Record(Vec<(Name, Expr)>),
    /// Whether the operand does not hold.
    Not(Box<Expr>),
    /// The first operand if it does not hold, and otherwise the second.
    And(Box<Expr>, Box<Expr>),
    /// The first operand if it holds, and otherwise the second.
    Or(Box<Expr>, Box<Expr>),
    /// The second operand if the first holds, and otherwise the third.
    Choose(Box<Expr>, Box<Expr>, Box<Expr>),
    /// An operation on two values.
    Binary(Binary, Mode, Box<Expr>, Box<Expr>),
    /// The operand as another type, by C++'s rules: integers wrap, and a float that does not fit an integer is a fault.
    /// Numbers become text as a stream would print them.
    Convert(Type, Box<Expr>),
    /// Stores the second operand, unconverted, in the first: a variable, a local, or a member of one. Gives what it stored.
    Assign(Box<Expr>, Box<Expr>),
    /// Evaluates all, and gives the last.
    Sequence(Vec<Expr>),
    /// Calls a function of the machine.
    Call(FunctionId, Vec<Expr>),
    /// Calls a function without effects. The mode says whether the result is a JavaScript number or a C++ one.
    Builtin(Builtin, Mode, Vec<Expr>),
    /// Acts on the world outside the variables.
    Effect(Effect, Vec<Expr>),
    /// Runs opaque code, and gives an unknown value.
    Opaque(OpaqueId),
    /// The operand, or undefined if it throws. The error is then SCXML's `error.execution`, and the code goes on.
    Caught(Box<Expr>),
}

/// Whose rules an operator follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// JavaScript's, on any values.
    Script,
    /// C++'s, on integers that already have this width. Unsigned results wrap. Signed overflow, division by zero and
    /// a shift beyond the width are faults.
    Int(Width),
    /// IEEE 754's, on numbers of 64 bits. Convert the result to have a `float`.
    Real,
    /// Text is joined by [`Binary::Add`] and ordered by bytes. Any other values are only tested for equality.
    Plain,
}

/// An operator with two operands. `-x` is `0 - x` on integers and `-1 * x` on others; `~x` is `x ^ ones`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    /// In JavaScript, `===`.
    Equal,
    /// JavaScript's `==`.
    LooselyEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Binary {
    /// The operator that JavaScript and C++ both write so. They differ on equality.
    pub(crate) fn written(mark: &str) -> Option<Binary> {
        Some(match mark {
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "*" => Binary::Multiply,
            "/" => Binary::Divide,
            "%" => Binary::Remainder,
            "&" => Binary::BitAnd,
            "|" => Binary::BitOr,
            "^" => Binary::BitXor,
            "<<" => Binary::ShiftLeft,
            ">>" => Binary::ShiftRight,
            "<" => Binary::Less,
            "<=" => Binary::LessOrEqual,
            ">" => Binary::Greater,
            ">=" => Binary::GreaterOrEqual,
            _ => return None,
        })
    }
}

/// A function without effects. Methods take their object first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Builtin {
    Abs,
    Min,
    Max,
    Floor,
    Ceil,
    Round,
    Trunc,
    Sqrt,
    Pow,
    Exp,
    Log,
    Sin,
    Cos,
    /// The length of a text or list.
    Length,
    /// `(list, position, item)`: the list with one more item.
    Insert,
    /// `(list, position)`: the list without that item. It is a fault if there is none.
    Remove,
    /// `(text, start, length?)`
    Substr,
    /// The position of a part of a text or an item of a list, or -1.
    IndexOf,
    /// -1, 0 or 1 as the first text sorts before, with or after the second.
    Compare,
    LastIndexOf,
    /// `(text or list, start, end?)`, counting negative positions from the end.
    Slice,
    /// `(text, start, end?)`, with the two positions in either order.
    Substring,
    StartsWith,
    EndsWith,
    ToUpperCase,
    ToLowerCase,
    Trim,
    /// `(list, separator?)`
    Join,
    ParseInt,
    ParseFloat,
    /// JavaScript's `typeof`.
    TypeOf,
    /// The milliseconds of a text such as `1.5s` or `200ms`.
    Milliseconds,
}

impl Builtin {
    /// Whether JavaScript throws unless its first argument is a text or a list.
    pub(crate) fn is_method(self) -> bool {
        use Builtin::*;
        let works_on_numbers =
            matches!(self, Abs | Min | Max | Floor | Ceil | Round | Trunc | Sqrt | Pow | Exp | Log | Sin | Cos);
        !works_on_numbers && !matches!(self, ParseInt | ParseFloat | TypeOf | Milliseconds)
    }
}

/// Something that code does to the world outside its variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// `(name, payload)`: sends an output, such as `port.signal` with a record of arguments. Gives true.
    Send,
    /// `(signal, payload)`: sends an output on the port of the event that is being handled. Gives true.
    Reply,
    /// `(name, payload)`: queues an event that the machine handles before any other.
    Raise,
    /// `(name, payload)`: queues an event that the machine handles once it is at rest, within the same step.
    Post,
    /// `(name, payload, milliseconds, handle)`: starts a timer whose expiry is that event. Gives the handle, which
    /// is a new number if undefined was passed.
    StartTimer {
        /// Whether it starts again each time it expires.
        repeats: bool,
    },
    /// `(handle)`: cancels timers. Gives whether any was running.
    CancelTimer,
    /// Keeps the event that is being handled for later. Gives true.
    Defer,
    /// `(trigger, in_front)`: posts the oldest deferred event that the trigger's name stands for. Gives how many.
    Recall {
        /// Whether it takes all such events.
        all: bool,
    },
    /// `(trigger)`: drops the oldest deferred event that the trigger's name stands for. Gives how many.
    Purge {
        /// Whether it takes all such events.
        all: bool,
    },
    /// `(parts…)`: writes to the log, which tests do not compare.
    Log,
    /// `(condition)`: notes in the step whether this condition of a guard holds, and gives that.
    #[allow(missing_docs)]
    Note { decision: u32, condition: u8 },
    /// `(condition, message)`: a fault unless the condition holds.
    Assert,
    /// `(message)`: throws a JavaScript error.
    Throw,
    /// `(list, items…)`: appends to a JavaScript array, and gives its length.
    Push,
    /// `(list)`: removes and gives the last item of a JavaScript array, or the first.
    Pop {
        /// Whether it takes the first.
        is_first: bool,
    },
    /// `(text)`: JavaScript's `eval`. Text that holds more than constants and operators runs as this snippet.
    Eval(OpaqueId),
    /// `(values…)`: runs this snippet, which may also change those of the values that are JavaScript objects.
    Foreign(OpaqueId),
    /// Ends the machine once this step is over.
    Stop,
}

impl Expr {
    /// Constant text.
    pub fn text(text: impl Into<Name>) -> Expr {
        Expr::Constant(Value::text(text))
    }

    /// A constant whole number.
    pub fn int(number: i128) -> Expr {
        Expr::Constant(Value::Int(number))
    }

    /// An operation on two values.
    pub fn binary(operator: Binary, mode: Mode, left: Expr, right: Expr) -> Expr {
        Expr::Binary(operator, mode, Box::new(left), Box::new(right))
    }

    /// Stores `value` in this place.
    pub fn assign(self, value: Expr) -> Expr {
        Expr::Assign(Box::new(self), Box::new(value))
    }

    /// The operands, in the order in which they are written.
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Expr::Constant(_) | Expr::Variable(_) | Expr::Local(_) | Expr::Opaque(_) => Vec::new(),
            Expr::EventName | Expr::Payload | Expr::Argument(_) | Expr::Active(_) => Vec::new(),
            Expr::Not(operand) | Expr::Convert(_, operand) | Expr::Caught(operand) => vec![operand],
            Expr::Member(_, left, right) | Expr::Binary(_, _, left, right) => vec![left, right],
            Expr::And(left, right) | Expr::Or(left, right) | Expr::Assign(left, right) => vec![left, right],
            Expr::Choose(condition, yes, no) => vec![condition, yes, no],
            Expr::Record(fields) => fields.iter().map(|(_, field)| field).collect(),
            Expr::List(all) | Expr::Sequence(all) | Expr::Call(_, all) => all.iter().collect(),
            Expr::Builtin(_, _, all) | Expr::Effect(_, all) => all.iter().collect(),
        }
    }
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Expr::Not(Box::new(self))
    }
}
