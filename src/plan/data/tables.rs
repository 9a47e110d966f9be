//! The constant parts of a directive's call: its location, its items' names, and the columns of the
//! argument arrays that are known now.

use crate::abi::Table;

/// Where the entries of loops go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum List {
    /// The argument arrays say all there is.
    #[default]
    None,
    /// Into a list of the runtime's, which is the last row of the arrays.
    Runtime,
    /// On the stock runtime: into the arrays themselves, which so are on the heap.
    Heap,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    /// The `ident_t`. Its text also holds the names.
    pub location: Option<Table>,
    /// Where the name of each entry starts in that text, and then that of each walk.
    pub name_offsets: Vec<u32>,
    /// How many rows the arrays on the stack have: the entries outside loops, and one for the list.
    pub rows: usize,
    pub list: List,
    pub names: Option<Table>,
    /// These two are `None` if emitted code must fill them in.
    pub sizes: Option<Table>,
    pub types: Option<Table>,
}
