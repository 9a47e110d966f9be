//! The values of string and character literals, and the spelling of non-ASCII identifiers.

use std::borrow::Cow;

/// One element of a literal: a character still to be encoded, or a code unit given by number.
#[derive(Clone, Copy)]
enum Element {
    Character(char),
    Unit(u32),
}

/// The size in bytes of a code unit of the literal, which includes its prefix and quotes.
pub fn unit_size(literal: &str) -> u64 {
    match literal.as_bytes() {
        [b'L' | b'U', ..] => 4,
        [b'u', b'"' | b'\'', ..] => 2,
        _ => 1,
    }
}

/// The code units of a literal, in UTF-8, UTF-16 or UTF-32 according to `unit_size`.
pub fn code_units(literal: &str, unit_size: u64) -> Vec<u32> {
    let start = literal.find(['"', '\'']).map_or(0, |quote| quote + 1);
    let mut rest = literal.get(start..literal.len().saturating_sub(1)).unwrap_or_default();
    let mut units = Vec::with_capacity(rest.len());
    while let Some(element) = next_element(&mut rest) {
        match (element, unit_size) {
            (Element::Unit(unit), _) => units.push(unit),
            (Element::Character(c), 1) => {
                units.extend(c.encode_utf8(&mut [0; 4]).bytes().map(u32::from));
            }
            (Element::Character(c), 2) => {
                units.extend(c.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit)));
            }
            (Element::Character(c), _) => units.push(c.into()),
        }
    }
    units
}

/// The bytes of an ordinary string literal.
pub fn bytes(literal: &str) -> Vec<u8> {
    code_units(literal, 1).into_iter().map(|unit| unit as u8).collect()
}

fn next_element(rest: &mut &str) -> Option<Element> {
    let mut characters = rest.chars();
    let first = characters.next()?;
    if first != '\\' {
        *rest = characters.as_str();
        return Some(Element::Character(first));
    }
    let octal = characters.as_str();
    let escape = characters.next()?;
    *rest = characters.as_str();
    Some(match escape {
        '0'..='7' => {
            *rest = octal;
            Element::Unit(digits(rest, 8, 3))
        }
        'x' => Element::Unit(digits(rest, 16, usize::MAX)),
        'u' => Element::Character(character(digits(rest, 16, 4))),
        'U' => Element::Character(character(digits(rest, 16, 8))),
        'a' => Element::Unit(7),
        'b' => Element::Unit(8),
        't' => Element::Unit(9),
        'n' => Element::Unit(10),
        'v' => Element::Unit(11),
        'f' => Element::Unit(12),
        'r' => Element::Unit(13),
        'e' => Element::Unit(27),
        other => Element::Character(other),
    })
}

fn digits(rest: &mut &str, radix: u32, most: usize) -> u32 {
    let digits = rest.chars().take(most).map_while(|c| c.to_digit(radix));
    let (count, value) = digits.fold((0, 0u32), |(count, value), digit| {
        (count + 1, value.wrapping_mul(radix).wrapping_add(digit))
    });
    *rest = &rest[count..];
    value
}

fn character(code: u32) -> char {
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Stands for a character that the C parser rejects in identifiers. C reserves such names.
const ESCAPE: &str = "__UCN";

/// Spells an identifier with ASCII letters, digits and underscores only.
pub fn encode_identifier(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if word.chars().all(plain) {
        return word.into();
    }
    let mut rest = word;
    std::iter::from_fn(|| next_element(&mut rest))
        .map(|element| match element {
            Element::Character(c) if plain(c) => c.to_string(),
            Element::Character(c) => format!("{ESCAPE}{:06x}", u32::from(c)),
            Element::Unit(unit) => format!("{ESCAPE}{unit:06x}"),
        })
        .collect()
}

/// Undoes [`encode_identifier`] throughout a text.
pub fn decode_identifiers(text: &str) -> String {
    decode(text, ESCAPE, 6)
}

/// Source text as the user wrote it. The preprocessor spells non-ASCII letters as `\U000000e9`.
pub fn spelling(text: &str) -> String {
    decode(text, "\\U", 8)
}

fn decode(text: &str, escape: &str, length: usize) -> String {
    let mut pieces = text.split(escape);
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for mut piece in pieces {
        decoded.push(character(digits(&mut piece, 16, length)));
        decoded.push_str(piece);
    }
    decoded
}
