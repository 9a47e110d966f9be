//! The part of a declaration before its declarators: storage class, base type and attributes.

use lang_c::ast::{
    self, DeclarationSpecifier, Expression, Extension, FunctionSpecifier, SpecifierQualifier,
    StorageClassSpecifier, StructDeclaration, StructKind, TS18661FloatFormat, TypeOf,
    TypeQualifier, TypeSpecifier,
};
use lang_c::span::{Node, Span};

use super::Sema;
use super::scope::Entity;
use super::types::{Kind, Member, Rank, Type};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Scalar, Value};
use crate::syntax::literal;

pub struct Specifiers<'a> {
    pub ty: Type,
    pub storage: Option<&'a StorageClassSpecifier>,
    pub is_inline: bool,
    pub attributes: Attributes,
}

impl Specifiers<'_> {
    pub fn of(ty: Type) -> Self {
        Self { ty, storage: None, is_inline: false, attributes: Attributes::default() }
    }
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub is_packed: bool,
    pub align: Option<u64>,
    /// The limit on members' alignment, from `#pragma pack`.
    pub pack: Option<u64>,
    /// The symbol given by `__asm__("name")`.
    pub symbol: Option<String>,
}

/// lang-c has one list type for declarations, and another for members and type names.
#[derive(Clone, Copy)]
enum Specifier<'a> {
    Type(&'a Node<TypeSpecifier>),
    Qualifier(&'a Node<TypeQualifier>),
    Attributes(&'a [Node<Extension>]),
}

/// Attributes that change what a program does. All others are hints.
const UNSUPPORTED_ATTRIBUTES: [&str; 14] = [
    "alias",
    "cleanup",
    "constructor",
    "destructor",
    "ext_vector_type",
    "ifunc",
    "mode",
    "ms_abi",
    "ms_struct",
    "scalar_storage_order",
    "section",
    "transparent_union",
    "vector_size",
    "weak",
];

impl<'a> Sema<'a> {
    pub(super) fn declaration_specifiers(
        &mut self,
        list: &'a [Node<DeclarationSpecifier>],
        span: Span,
    ) -> Result<Specifiers<'a>> {
        let (mut storage, mut is_inline, mut rest) = (None, false, Vec::new());
        for specifier in list {
            match &specifier.node {
                DeclarationSpecifier::StorageClass(class) => match class.node {
                    StorageClassSpecifier::ThreadLocal => {
                        return unsupported(class.span, "thread-local variables");
                    }
                    _ => storage = Some(&class.node),
                },
                DeclarationSpecifier::Function(kind) => {
                    is_inline |= kind.node == FunctionSpecifier::Inline
                }
                DeclarationSpecifier::TypeSpecifier(ty) => rest.push(Specifier::Type(ty)),
                DeclarationSpecifier::TypeQualifier(qualifier) => {
                    rest.push(Specifier::Qualifier(qualifier))
                }
                DeclarationSpecifier::Extension(list) => rest.push(Specifier::Attributes(list)),
                DeclarationSpecifier::Alignment(_) => {
                    return unsupported(specifier.span, "redefining `_Alignas`");
                }
            }
        }
        Ok(Specifiers { storage, is_inline, ..self.specifiers(&rest, span)? })
    }

    pub(super) fn type_specifiers(
        &mut self,
        list: &'a [Node<SpecifierQualifier>],
        span: Span,
    ) -> Result<Specifiers<'a>> {
        let unify = |specifier: &'a Node<SpecifierQualifier>| match &specifier.node {
            SpecifierQualifier::TypeSpecifier(ty) => Specifier::Type(ty),
            SpecifierQualifier::TypeQualifier(qualifier) => Specifier::Qualifier(qualifier),
            SpecifierQualifier::Extension(list) => Specifier::Attributes(list),
        };
        self.specifiers(&list.iter().map(unify).collect::<Vec<_>>(), span)
    }

    fn specifiers(&mut self, list: &[Specifier<'a>], span: Span) -> Result<Specifiers<'a>> {
        let (mut named, mut keywords) = (None, Vec::new());
        let (mut attributes, mut qualifiers) = (Attributes::default(), Type::VOID);
        let mut rest = list;
        while let [specifier, after @ ..] = rest {
            rest = after;
            match *specifier {
                Specifier::Qualifier(qualifier) => qualify(&mut qualifiers, qualifier)?,
                Specifier::Attributes(list) => self.attributes(list, &mut attributes)?,
                Specifier::Type(ty) => {
                    // Attributes right after a closing brace belong to the type.
                    let mut own = Attributes::default();
                    while let (true, [Specifier::Attributes(list), after @ ..]) =
                        (has_body(&ty.node), rest)
                    {
                        self.attributes(list, &mut own)?;
                        rest = after;
                    }
                    match self.named_type(ty, &own)? {
                        Some(ty) => named = Some(ty),
                        None => keywords.push(&ty.node),
                    }
                }
            }
        }
        let ty = match named {
            Some(ty) if keywords.is_empty() => ty,
            None if !keywords.is_empty() => basic_type(&keywords),
            _ => return error(span, "expected exactly one type"),
        };
        let ty = self.types.qualified(ty, qualifiers, span)?;
        Ok(Specifiers { attributes, ..Specifiers::of(ty) })
    }

    pub(super) fn attributes(
        &mut self,
        list: &'a [Node<Extension>],
        into: &mut Attributes,
    ) -> Result<()> {
        for extension in list {
            let attribute = match &extension.node {
                Extension::Attribute(attribute) => attribute,
                Extension::AsmLabel(label) => {
                    let bytes: Vec<u8> =
                        label.node.iter().flat_map(|piece| literal::bytes(piece)).collect();
                    into.symbol = Some(String::from_utf8_lossy(&bytes).replace('\0', ""));
                    continue;
                }
                Extension::AvailabilityAttribute(_) => continue,
            };
            let align = match (attribute.name.node.trim_matches('_'), &attribute.arguments[..]) {
                ("aligned", []) => 16,
                ("aligned", [align]) => self.natural_constant(align)?,
                ("alignas", [size_of]) => match &size_of.node {
                    Expression::SizeOfVal(align) => self.natural_constant(&align.node.0)?.max(1),
                    _ => self.sized_type(size_of).map(|ty| self.types.align(ty))?,
                },
                ("pack", [limit]) => {
                    into.pack = Some(self.natural_constant(limit)?);
                    continue;
                }
                (name, _) if UNSUPPORTED_ATTRIBUTES.contains(&name) => {
                    return unsupported(extension.span, format_args!("the `{name}` attribute"));
                }
                (name, _) => {
                    into.is_packed |= name == "packed";
                    continue;
                }
            };
            if !align.is_power_of_two() || align > 1 << 28 {
                return error(extension.span, "an alignment must be a power of two, at most 2^28");
            }
            into.align = into.align.max(Some(align));
        }
        Ok(())
    }

    /// The type of any specifier but a keyword such as `long`.
    fn named_type(
        &mut self,
        specifier: &'a Node<TypeSpecifier>,
        attributes: &Attributes,
    ) -> Result<Option<Type>> {
        Ok(Some(match &specifier.node {
            TypeSpecifier::Struct(record) => self.record_type(record, attributes)?,
            TypeSpecifier::Enum(_) if attributes.is_packed => {
                return unsupported(specifier.span, "packed enums");
            }
            TypeSpecifier::Enum(enumeration) => self.enum_type(enumeration)?,
            TypeSpecifier::TypedefName(name) => match self.scopes.find(&name.node.name) {
                Some(Entity::Typedef(ty)) => ty,
                _ => return unsupported(name.span, format_args!("the type `{}`", name.node.name)),
            },
            TypeSpecifier::TypeOf(node) => match &node.node {
                TypeOf::Expression(expression) => self.type_of(expression)?,
                TypeOf::Type(name) => self.type_name(name)?,
            },
            TypeSpecifier::Atomic(_) => return unsupported(specifier.span, "`_Atomic`"),
            TypeSpecifier::TS18661Float(float) => match (&float.format, float.width) {
                (TS18661FloatFormat::BinaryInterchange, 32) => Type::FLOAT,
                (TS18661FloatFormat::BinaryInterchange, 64)
                | (TS18661FloatFormat::BinaryExtended, 32) => Type::DOUBLE,
                _ => {
                    return unsupported(
                        specifier.span,
                        format_args!("`{}`", self.source.text(specifier.span)),
                    );
                }
            },
            _ => return Ok(None),
        }))
    }

    fn find_tag(&self, tag: &str) -> Option<Type> {
        self.scopes.outwards().find_map(|scope| scope.tags.get(tag).copied())
    }

    fn record_type(
        &mut self,
        node: &'a Node<ast::StructType>,
        attributes: &Attributes,
    ) -> Result<Type> {
        let ast::StructType { kind, identifier, declarations } = &node.node;
        let (is_union, tag) =
            (kind.node == StructKind::Union, identifier.as_ref().map(|tag| &*tag.node.name));
        let typedef_name = self.typedef_name.take();
        let known = tag.and_then(|tag| match declarations {
            Some(_) => self.scopes.innermost().tags.get(tag).copied(),
            None => self.find_tag(tag),
        });
        let ty = match known {
            Some(ty) if self.types.is_union(ty) == Some(is_union) => ty,
            Some(_) => return error(node.span, "this tag belongs to another kind of type"),
            None => self.types.declare_record(tag.or(typedef_name), is_union),
        };
        if let (Some(tag), None) = (tag, known) {
            self.scopes.innermost().tags.insert(tag, ty);
        }
        if let Some(declarations) = declarations {
            let mut members = Vec::new();
            for declaration in declarations {
                match &declaration.node {
                    StructDeclaration::Field(field) => self.members(field, &mut members)?,
                    StructDeclaration::StaticAssert(assertion) => {
                        self.static_assertion(assertion)?
                    }
                }
            }
            self.types.define_record(ty, &members, attributes, node.span)?;
        }
        Ok(ty)
    }

    fn members(
        &mut self,
        field: &'a Node<ast::StructField>,
        members: &mut Vec<Member<'a>>,
    ) -> Result<()> {
        let specifiers = self.type_specifiers(&field.node.specifiers, field.span)?;
        let is_anonymous = |specifier: &Node<SpecifierQualifier>| {
            matches!(&specifier.node, SpecifierQualifier::TypeSpecifier(ty)
                if matches!(&ty.node, TypeSpecifier::Struct(record) if record.node.identifier.is_none()))
        };
        if field.node.declarators.is_empty() && field.node.specifiers.iter().any(is_anonymous) {
            members.push(Member {
                declared: self.optional_declarator(&specifiers, None, field.span)?,
                width: None,
            });
        }
        for member in &field.node.declarators {
            let declared = self.optional_declarator(
                &specifiers,
                member.node.declarator.as_ref(),
                member.span,
            )?;
            let width = member.node.bit_width.as_ref().map(|width| self.natural_constant(width));
            members.push(Member { declared, width: width.transpose()? });
        }
        Ok(())
    }

    /// An enum is its underlying integer type, chosen as GCC does.
    fn enum_type(&mut self, node: &'a Node<ast::EnumType>) -> Result<Type> {
        let tag = node.node.identifier.as_ref().map(|tag| &*tag.node.name);
        if node.node.enumerators.is_empty() {
            let known = tag.and_then(|tag| self.find_tag(tag)).filter(|ty| ty.is_integer());
            return known.map_or_else(|| error(node.span, "this enum is not defined"), Ok);
        }
        let holding = |candidates: [Type; 4], low, high| {
            let found = candidates.into_iter().find(|ty| ty.holds(low) && ty.holds(high));
            found.map_or_else(|| error(node.span, "no integer type holds this enum's values"), Ok)
        };
        let (mut next, mut low, mut high) = (0, 0, 0);
        for enumerator in &node.node.enumerators {
            let ast::Enumerator { identifier, expression, .. } = &enumerator.node;
            let value =
                expression.as_ref().map_or(Ok(next), |value| self.integer_constant(value))?;
            (next, low, high) = (value + 1, value.min(low), value.max(high));
            let ty = holding([Type::INT, Type::UNSIGNED, Type::LONG, Type::SIZE], value, value)?;
            let value = Value::int(ty.scalar().unwrap_or(Scalar::I64), value as i64);
            self.bind(&identifier.node.name, Entity::Enumerator(ty, value), identifier.span)?;
        }
        let ty = holding([Type::UNSIGNED, Type::INT, Type::SIZE, Type::LONG], low, high)?;
        self.scopes.innermost().tags.extend(tag.map(|tag| (tag, ty)));
        Ok(ty)
    }
}

pub fn qualify(ty: &mut Type, qualifier: &Node<TypeQualifier>) -> Result<()> {
    match qualifier.node {
        TypeQualifier::Const => ty.is_const = true,
        TypeQualifier::Volatile => ty.is_volatile = true,
        TypeQualifier::Atomic => return unsupported(qualifier.span, "`_Atomic`"),
        _ => {}
    }
    Ok(())
}

fn has_body(specifier: &TypeSpecifier) -> bool {
    match specifier {
        TypeSpecifier::Struct(record) => record.node.declarations.is_some(),
        TypeSpecifier::Enum(enumeration) => !enumeration.node.enumerators.is_empty(),
        _ => false,
    }
}

fn basic_type(keywords: &[&TypeSpecifier]) -> Type {
    use TypeSpecifier as T;
    let has = |keyword: T| keywords.contains(&&keyword);
    let longs = keywords.iter().filter(|&&keyword| *keyword == T::Long).count();
    let integer =
        |rank| Type::new(Kind::Integer(rank, if has(T::Unsigned) { Unsigned } else { Signed }));
    match longs {
        _ if has(T::Void) => Type::VOID,
        _ if has(T::Complex) => {
            let size = if has(T::Float) {
                8
            } else if longs == 0 {
                16
            } else {
                32
            };
            Type::new(Kind::Unsupported("_Complex", size, size / 2))
        }
        _ if has(T::Bool) => Type::BOOL,
        _ if has(T::Float) => Type::FLOAT,
        0 if has(T::Double) => Type::DOUBLE,
        _ if has(T::Double) => Type::LONG_DOUBLE,
        _ if has(T::Char) && keywords.len() == 1 => Type::CHAR,
        _ if has(T::Char) => integer(Rank::Byte),
        _ if has(T::Short) => integer(Rank::Short),
        0 => integer(Rank::Int),
        1 => integer(Rank::Long),
        _ => integer(Rank::LongLong),
    }
}
