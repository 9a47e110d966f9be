//! What a directive does with each byte of a struct, as text or SVG.

mod rows;
mod svg;

pub use rows::Picture;
