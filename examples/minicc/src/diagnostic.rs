//! Faults in the program being compiled.

use crate::syntax::Span;

/// Where a fault is. The C parser reads a rewritten text, so its offsets are of another kind.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// Offsets in the preprocessor's output.
    Preprocessed(Span),
    /// Offsets in the text that the C parser read.
    Parsed(lang_c::span::Span),
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Self::Preprocessed(span)
    }
}

impl From<lang_c::span::Span> for Origin {
    fn from(span: lang_c::span::Span) -> Self {
        Self::Parsed(span)
    }
}

/// One fault.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// Where it is.
    pub origin: Origin,
    /// What is wrong.
    pub message: String,
    /// The library's stable code, for a fault that the library found.
    pub code: Option<String>,
    /// What to write instead.
    pub help: Option<String>,
    /// What else there is to know.
    pub note: Option<String>,
}

/// The faults of the first construct that has any.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

pub(crate) type Result<T, E = Diagnostics> = std::result::Result<T, E>;

impl Diagnostics {
    pub(crate) fn new(origin: impl Into<Origin>, message: impl Into<String>) -> Self {
        let (origin, message) = (origin.into(), message.into());
        Self(vec![Diagnostic { origin, message, code: None, help: None, note: None }])
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0[0].help = Some(help.into());
        self
    }

    /// Keeps any faults, so that the search for others can go on.
    pub(crate) fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|faults| self.0.extend(faults.0)).ok()
    }

    pub(crate) fn into_result(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

/// Turns the library's errors into diagnostics.
pub(crate) trait At<T> {
    /// `origin` is for the errors that have no span of their own.
    fn at(self, origin: impl Into<Origin>) -> Result<T>;
}

impl<T, E: Into<omp_map::Errors>> At<T> for Result<T, E> {
    fn at(self, origin: impl Into<Origin>) -> Result<T> {
        let origin = origin.into();
        let own_span = |span: &omp_map::Span| Span { start: span.bytes.start, end: span.bytes.end };
        let convert = |error: omp_map::Error| Diagnostic {
            origin: error.span().map_or(origin, |span| own_span(span).into()),
            message: error.message().to_owned(),
            code: Some(error.code().to_string()),
            help: error.help().map(str::to_owned),
            note: None,
        };
        self.map_err(|errors| Diagnostics(errors.into().into_iter().map(convert).collect()))
    }
}

pub(crate) fn error<T>(origin: impl Into<Origin>, message: impl Into<String>) -> Result<T> {
    Err(Diagnostics::new(origin, message))
}

/// Refuses valid C or OpenMP that lies outside minicc's subset.
pub(crate) fn unsupported<T>(origin: impl Into<Origin>, what: impl std::fmt::Display) -> Result<T> {
    error(origin, format!("minicc does not support {what}"))
}

/// The same, with what to write instead.
pub(crate) fn unsupported_with_help<T>(
    origin: impl Into<Origin>,
    what: impl std::fmt::Display,
    help: &str,
) -> Result<T> {
    unsupported(origin, what).map_err(|fault| fault.with_help(help))
}
