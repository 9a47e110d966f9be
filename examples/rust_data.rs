//! Deep-copies real Rust values, as a Rust compiler would: it describes their layouts, and writes
//! no clause. Each region runs ordinary Rust code on the device's copy.

mod support;

use std::mem::offset_of;
use std::ptr;

use omp_map::Config;
use omp_map::clause::{Directive, MapType, Mappers};
use omp_map::layout::{DOUBLE, Field, Pointee, Record, SIZE, Scalar, Tag, TypeId, Types};
use support::{Device, Result};

/// Rust reorders these fields.
#[derive(Debug, PartialEq)]
struct Layer {
    id: u8,
    weights: Box<[f64]>,
    bias: Bias,
    next: Option<Box<Layer>>,
}

/// `offset_of!` cannot look into an enum yet, and this `repr` fixes its layout.
#[derive(Debug, PartialEq)]
#[repr(u8)]
enum Bias {
    Fixed(f64),
    Learned(Box<f64>),
}

fn layout_of<T>(record: Record) -> Record {
    record.given(size_of::<T>() as u64, align_of::<T>() as u64)
}

/// Where the address of `pointee` lies in `holder`, which only the compiler is promised to know.
fn offset_of_pointer<T, P>(holder: &T, pointee: *const P) -> u64 {
    // SAFETY: this is used on values that consist of words.
    let words =
        unsafe { std::slice::from_raw_parts(ptr::from_ref(holder).cast(), size_of::<T>() / 8) };
    8 * words.iter().position(|&word: &usize| word == pointee.addr()).expect("it is there") as u64
}

fn describe_layer(types: &mut Types) -> Result<TypeId> {
    let (layer, doubles) = (types.declare("Layer"), types.pointer_to(DOUBLE)?);

    let probe: Box<[f64]> = Box::new([0.0]);
    let at = offset_of_pointer(&probe, probe.as_ptr());
    let weights = layout_of::<Box<[f64]>>(Record::structure("Box<[f64]>"))
        .with(Field::new("ptr", doubles).at(at).points_to(Pointee::Owned).counted_by("len"))
        .field_at("len", SIZE, 8 - at);

    let learned = Field::new("Learned", doubles).at(8).points_to(Pointee::Owned);
    let bias = layout_of::<Bias>(Record::union("Bias"))
        .field_at("Fixed", DOUBLE, 8)
        .with(learned.live_when(Tag::equal(0, Scalar::U8, 1)));

    // `None` is a null pointer, which needs no tag.
    let next = Field::new("next", types.pointer_to(layer)?).points_to(Pointee::Owned);
    let fields = layout_of::<Layer>(Record::structure("Layer"))
        .field_at("id", TypeId::scalar(Scalar::U8), offset_of!(Layer, id) as u64)
        .field_at("weights", types.record(weights)?, offset_of!(Layer, weights) as u64)
        .field_at("bias", types.record(bias)?, offset_of!(Layer, bias) as u64)
        .with(next.at(offset_of!(Layer, next) as u64));
    types.define(layer, fields)?;
    Ok(layer)
}

fn network(scale: f64) -> Layer {
    let last = Layer { id: 2, weights: [].into(), bias: Bias::Fixed(0.1 * scale), next: None };
    let (weights, bias) = ([scale, 2.0 * scale].into(), Bias::Learned(Box::new(0.5 * scale)));
    Layer { id: 1, weights, bias, next: Some(Box::new(last)) }
}

fn double(layer: &mut Layer) {
    layer.weights.iter_mut().for_each(|weight| *weight *= 2.0);
    match &mut layer.bias {
        Bias::Fixed(bias) => *bias *= 2.0,
        Bias::Learned(bias) => **bias *= 2.0,
    }
    layer.next.iter_mut().for_each(|next| double(next));
}

fn deep_copy(device: &Device) -> Result {
    let mut types = Config::host().types()?;
    let layer = describe_layer(&mut types)?;
    let mut mappers = Mappers::default();
    mappers.derive(&types, layer)?;

    // Under `to` the host keeps its values, so the region worked on copies of them all.
    for (map_type, scale) in [(MapType::To, 1.0), (MapType::ToFrom, 2.0)] {
        let mut target = Directive::target();
        let variable = target.variable("network", layer);
        let plan = Config::host()
            .planner(&types)
            .mappers(&mappers)
            .plan(target.map(map_type, &variable))?;

        let mut value = network(1.0);
        let weights = value.weights.as_ptr();
        // SAFETY: the operand is a `Layer`, and so is the region's copy.
        unsafe {
            device.run(&plan, &[&raw mut value as u64], |captures| {
                let copy = &mut *(captures[0] as *mut Layer);
                assert_eq!(*copy, network(1.0));
                assert_eq!(copy.weights.as_ptr(), device.mapped(weights));
                double(copy);
            })?;
        }
        assert_eq!((&value, value.weights.as_ptr()), (&network(scale), weights));
        assert!(device.mapped(weights).is_null() && device.mapped(&value).is_null());
        println!("after map({map_type}: network): {value:?}");
    }
    Ok(())
}

/// `fn kernel(values: &mut [f64])`, whose parameter is two values.
fn slice(device: &Device) -> Result {
    let (mut types, mut target) = (Config::host().types()?, Directive::target());
    let slice = target.slice("values", types.pointer_to(DOUBLE)?);
    let plan = target.map(MapType::ToFrom, slice.elements()).plan(&types)?;

    let mut values = [1.0, 2.0, 3.0, 4.0];
    let middle = values[1..3].as_mut_ptr();
    // SAFETY: the operands are a slice, and so are the region's.
    unsafe {
        device.run(&plan, &[middle as u64, 2], |captures| {
            assert_eq!(captures[0], device.mapped(middle) as u64);
            std::slice::from_raw_parts_mut(captures[0] as *mut f64, captures[1] as usize).reverse();
        })?;
    }
    assert_eq!(values, [1.0, 3.0, 2.0, 4.0]);
    println!("after the middle was reversed: {values:?}");
    Ok(())
}

/// Calls `closure`, which has captured two numbers by reference, on the device.
fn call<F: FnMut()>(
    device: &Device,
    mut closure: F,
    reads: *const f64,
    writes: *const f64,
) -> Result {
    let mut types = Config::host().types()?;
    let reference = types.pointer_to(DOUBLE)?;
    let capture =
        |name, referent| Field::new(name, reference).at(offset_of_pointer(&closure, referent));
    let captures = layout_of::<F>(Record::structure("{closure}"))
        .with(capture("step", reads).points_to(Pointee::Shared))
        .with(capture("total", writes).points_to(Pointee::Mutable));
    let ty = types.record(captures)?;

    let mut target = Directive::target();
    let variable = target.variable("closure", ty);
    let plan = target.map_closure(&types, &variable, ty)?.plan(&types)?;
    // SAFETY: the operand is an `F`, and so is the region's copy.
    unsafe {
        device.run(&plan, &[&raw mut closure as u64], |captures| {
            let copy = &mut *(captures[0] as *mut F);
            for referent in [reads, writes] {
                let patched = offset_of_pointer(copy, device.mapped(referent));
                assert_eq!(patched, offset_of_pointer(&closure, referent));
            }
            copy();
        })
    }
}

fn main() -> Result {
    let device = Device::get();
    deep_copy(device)?;
    slice(device)?;

    let (step, mut total) = (2.0, 40.0);
    let (reads, writes) = (&raw const step, &raw const total);
    call(device, || total += step, reads, writes)?;
    assert_eq!(total, 42.0);
    println!("after the closure ran: {total}");
    Ok(())
}
