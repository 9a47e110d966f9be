//! The derived types of one translation unit, each with its counterpart in the library.

use std::ops::Index;

use lang_c::span::Span;
use omp_map::layout::{self, TypeId};
use rustc_hash::FxHashMap;

use super::{Bits, Field, FunctionType, Inner, Kind, Length, Rank, Type};
use crate::diagnostic::{At, Result, error, unsupported};
use crate::ir::{Scalar, Signedness};
use crate::sema::declarator::Declared;
use crate::sema::specifier::Attributes;
use crate::syntax::literal::decode_identifiers;

/// A member as it is declared.
pub struct Member<'a> {
    pub declared: Declared<'a>,
    pub width: Option<u64>,
}

struct Record {
    /// Its tag or its typedef's name.
    name: String,
    is_union: bool,
    layout: TypeId,
    fields: Vec<Field>,
    /// For each name, the field that has it or the anonymous member that holds it.
    names: FxHashMap<String, (usize, bool)>,
}

pub struct Types {
    pub layouts: layout::Types,
    inner: Vec<Type>,
    inner_ids: FxHashMap<Type, Inner>,
    /// The layouts of pointers, arrays and unsupported types.
    derived: FxHashMap<Kind, TypeId>,
    records: Vec<Record>,
    functions: Vec<FunctionType>,
    function_ids: FxHashMap<FunctionType, usize>,
}

impl Index<Inner> for Types {
    type Output = Type;

    fn index(&self, inner: Inner) -> &Type {
        &self.inner[inner.0]
    }
}

impl Types {
    pub fn new(layouts: layout::Types) -> Self {
        let (inner, inner_ids, derived, records, functions, function_ids) = Default::default();
        Self { layouts, inner, inner_ids, derived, records, functions, function_ids }
    }

    fn intern(&mut self, ty: Type) -> Inner {
        *self.inner_ids.entry(ty).or_insert_with(|| {
            self.inner.push(ty);
            Inner(self.inner.len() - 1)
        })
    }

    pub fn layout(&mut self, ty: Type, span: Span) -> Result<TypeId> {
        let opaque = if ty.kind == Type::LONG_DOUBLE.kind {
            Kind::Unsupported("long double", 16, 16)
        } else {
            ty.kind
        };
        if let Kind::Unsupported(name, size, align) = opaque
            && !self.derived.contains_key(&ty.kind)
        {
            self.derived
                .insert(ty.kind, self.layouts.opaque(name, size.into(), align.into()).at(span)?);
        }
        Ok(match (ty.kind, ty.layout_scalar()) {
            (Kind::Integer(..) | Kind::Float(_), Some(scalar)) => TypeId::scalar(scalar),
            (Kind::Record(index), _) => self.records[index].layout,
            _ => self.derived.get(&ty.kind).copied().unwrap_or(layout::VOID),
        })
    }

    pub fn pointer_to(&mut self, pointee: Type, span: Span) -> Result<Type> {
        let kind = Kind::Pointer(self.intern(pointee));
        if !self.derived.contains_key(&kind) {
            let pointee = self.layout(pointee, span)?;
            self.derived.insert(kind, self.layouts.pointer_to(pointee).at(span)?);
        }
        Ok(Type::new(kind))
    }

    /// An array has the qualifiers of its elements.
    pub fn array_of(&mut self, element: Type, length: Length, span: Span) -> Result<Type> {
        if let Kind::Array(_, Length::Unknown) = element.kind {
            return error(span, "only an array's first length can be left out");
        }
        let (kind, layout) =
            (Kind::Array(self.intern(element), length), self.layout(element, span)?);
        let length = if let Length::Fixed(length) = length { Some(length) } else { None };
        self.derived.insert(kind, self.layouts.array_of(layout, length).at(span)?);
        Ok(Type { kind, ..element })
    }

    pub fn function_type(&mut self, function: FunctionType) -> Type {
        Type::new(Kind::Function(*self.function_ids.entry(function).or_insert_with_key(
            |function| {
                self.functions.push(function.clone());
                self.functions.len() - 1
            },
        )))
    }

    pub fn function(&self, index: usize) -> &FunctionType {
        &self.functions[index]
    }

    /// `ty` with the `const` and `volatile` of `other` added.
    pub fn qualified(&mut self, mut ty: Type, other: Type, span: Span) -> Result<Type> {
        if let (Kind::Array(element, length), true) = (ty.kind, other.is_const || other.is_volatile)
        {
            let element = self.qualified(self[element], other, span)?;
            ty.kind = self.array_of(element, length, span)?.kind;
        }
        ty.is_const |= other.is_const;
        ty.is_volatile |= other.is_volatile;
        Ok(ty)
    }

    /// The type of the value that an object of this type gives.
    pub fn decayed(&mut self, ty: Type, span: Span) -> Result<Type> {
        match ty.kind {
            Kind::Array(element, _) => self.pointer_to(self[element], span),
            Kind::Function(_) => self.pointer_to(ty, span),
            _ => Ok(ty.unqualified()),
        }
    }

    /// The type of a name after its second declaration, unless the two plainly disagree.
    pub fn composite(&self, earlier: Type, later: Type) -> Option<Type> {
        let alike = |a: Type, b: Type| {
            a.kind == b.kind || matches!((a.kind, b.kind), (Kind::Pointer(_), Kind::Pointer(_)))
        };
        let extra_align = earlier.extra_align.max(later.extra_align);
        match (earlier.kind, later.kind) {
            (Kind::Function(a), Kind::Function(b)) => {
                let (a, b) = (self.function(a), self.function(b));
                let same_parameters = a.parameters.len() == b.parameters.len()
                    && a.parameters.iter().zip(&b.parameters).all(|(&a, &b)| alike(a, b));
                let fits = alike(a.result, b.result)
                    && (same_parameters || !a.has_prototype || !b.has_prototype);
                fits.then_some(if b.has_prototype { later } else { earlier })
            }
            (Kind::Array(a, _), Kind::Array(b, Length::Unknown)) if a == b => {
                Some(Type { extra_align, ..earlier })
            }
            (Kind::Array(a, Length::Unknown), Kind::Array(b, _)) if a == b => {
                Some(Type { extra_align, ..later })
            }
            _ => alike(earlier, later).then_some(Type { extra_align, ..later }),
        }
    }

    pub fn size(&mut self, ty: Type, span: Span) -> Result<u64> {
        let layout = self.layout(ty, span)?;
        self.layouts
            .size_of(layout)
            .or_else(|_| error(span, format!("the size of {} is not known", self.show(ty))))
    }

    pub fn natural_align(&mut self, ty: Type) -> u64 {
        let layout = self.layout(ty, Span::none()).unwrap_or(layout::VOID);
        self.layouts.get(layout).map_or(1, layout::Type::align)
    }

    pub fn align(&mut self, ty: Type) -> u64 {
        self.natural_align(ty).max(ty.extra_align.unwrap_or(1))
    }

    pub fn is_variable_length(&self, ty: Type) -> bool {
        match ty.kind {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(element, _) => self.is_variable_length(self[element]),
            _ => false,
        }
    }

    fn record(&self, ty: Type) -> Option<&Record> {
        if let Kind::Record(index) = ty.kind { Some(&self.records[index]) } else { None }
    }

    /// `None` for a type that is neither a struct nor a union.
    pub fn is_union(&self, ty: Type) -> Option<bool> {
        self.record(ty).map(|record| record.is_union)
    }

    pub fn fields(&self, ty: Type) -> &[Field] {
        self.record(ty).map_or(&[], |record| &record.fields)
    }

    /// The indices of the fields that lead to a member, through anonymous ones.
    pub fn member_path(&self, ty: Type, name: &str, span: Span) -> Result<Vec<usize>> {
        let Some(&(index, is_direct)) = self.record(ty).and_then(|record| record.names.get(name))
        else {
            return error(span, format!("{} has no member `{name}`", self.show(ty)));
        };
        let mut path = vec![index];
        if !is_direct {
            path.extend(self.member_path(self.fields(ty)[index].ty, name, span)?);
        }
        Ok(path)
    }

    pub fn declare_record(&mut self, name: Option<&str>, is_union: bool) -> Type {
        let name = decode_identifiers(name.unwrap_or("(anonymous)"));
        let layout = self.layouts.declare(&name);
        let (fields, names) = Default::default();
        self.records.push(Record { name, is_union, layout, fields, names });
        Type::new(Kind::Record(self.records.len() - 1))
    }

    pub fn define_record(
        &mut self,
        ty: Type,
        members: &[Member],
        attributes: &Attributes,
        span: Span,
    ) -> Result<()> {
        let Kind::Record(index) = ty.kind else { return Ok(()) };
        let Record { name, is_union, layout, .. } = &self.records[index];
        let id = *layout;
        let mut record =
            if *is_union { layout::Record::union(name) } else { layout::Record::structure(name) };
        record = record.aligned(attributes.align.unwrap_or(1));
        if attributes.is_packed {
            record = record.packed();
        }
        if let Some(limit) = attributes.pack {
            record = record.pack(limit);
        }
        for member in members {
            record = record.with(self.field(member, attributes.is_packed)?);
        }
        self.layouts.define(id, record).at(span)?;

        let placed =
            self.layouts.get(id).at(span)?.record().map_or(&[][..], |record| record.fields());
        let (mut fields, mut names) = (Vec::new(), FxHashMap::default());
        for (Member { declared, .. }, placed) in members.iter().zip(placed) {
            if !declared.name.is_empty() {
                names.insert(declared.name.to_owned(), (fields.len(), true));
            } else if let Some(anonymous) = self.record(declared.ty) {
                names.extend(
                    anonymous.names.keys().map(|name| (name.clone(), (fields.len(), false))),
                );
            }
            let bits = placed.bits.map(|bits| Bits { start: bits.shift, width: bits.width });
            let is_padding = bits.is_some() && declared.name.is_empty();
            fields.push(Field { ty: declared.ty, offset: placed.offset, bits, is_padding });
        }
        (self.records[index].fields, self.records[index].names) = (fields, names);
        Ok(())
    }

    fn field(&mut self, member: &Member, in_packed_record: bool) -> Result<layout::Field> {
        let Declared { name, ty, ref attributes, span } = member.declared;
        if self.is_variable_length(ty) {
            return unsupported(span, "a variable-length array in a struct");
        }
        let mut field = layout::Field::new(&decode_identifiers(name), self.layout(ty, span)?);
        // Packing overrides a typedef's alignment, but not the member's own.
        let inherited = ty.extra_align.filter(|_| !in_packed_record && !attributes.is_packed);
        if let Some(align) = attributes.align.max(inherited) {
            field = field.aligned(align);
        }
        if attributes.is_packed {
            field = field.packed();
        }
        Ok(match member.width {
            Some(width) => field.bits(width.try_into().unwrap_or(u32::MAX)),
            None => field,
        })
    }

    /// Describes a type for a message.
    pub fn show(&self, ty: Type) -> String {
        let name = |ty: Type| match ty.kind {
            Kind::Void => "`void`".to_owned(),
            Kind::Integer(Rank::Bool, _) => "`_Bool`".to_owned(),
            Kind::Integer(rank, signedness) => {
                let sign = if signedness == Signedness::Unsigned { "unsigned " } else { "" };
                let names = ["", "char", "char", "short", "int", "long", "long long"];
                format!("`{sign}{}`", names[rank as usize])
            }
            Kind::Float(Scalar::F32) => "`float`".to_owned(),
            Kind::Float(Scalar::F64) => "`double`".to_owned(),
            Kind::Float(_) => "`long double`".to_owned(),
            Kind::Pointer(_) => "a pointer".to_owned(),
            Kind::Array(..) => "an array".to_owned(),
            Kind::Function(_) => "a function".to_owned(),
            Kind::Record(index) => {
                format!("`{}`", self.records[index].name)
            }
            Kind::Unsupported(name, ..) => format!("`{name}`"),
        };
        match ty.kind {
            Kind::Pointer(pointee) => format!("a pointer to {}", name(self[pointee])),
            Kind::Array(element, _) => format!("an array of {}", name(self[element])),
            _ => name(ty),
        }
    }
}
