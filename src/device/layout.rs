//! The runtime copies bytes, so a mapped type must lie the same way on both sides.

use rustc_hash::FxHashSet;

use crate::error::{Result, error};
use crate::layout::{FieldLayout, Kind, TypeId, Types};

/// Refuses a mapped type unless it, and all that its pointers lead to, has the same sizes and
/// offsets in the host's table and in the device's.
///
/// It is for a front end that lays types out once for each target. One that uses the host's
/// offsets in device code has nothing to compare.
///
/// ```
/// use omp_map::device::{Arch, check_same_layout};
/// use omp_map::layout::{INT, Record, Types};
///
/// let describe = |types: &mut Types, width| {
///     let wide = types.opaque("long double", width, width)?;
///     types.record(Record::structure("Sum").field("count", INT).field("total", wide))
/// };
/// let mut host = Types::host()?;
/// let mut gpu = Types::new(&"sm_90".parse::<Arch>()?.triple(host.triple()))?;
/// let (on_host, on_gpu) = (describe(&mut host, 16)?, describe(&mut gpu, 8)?);
/// let error = check_same_layout((&host, on_host), (&gpu, on_gpu)).unwrap_err();
/// assert!(error.message().contains("member `total`"));
/// # Ok::<(), omp_map::Error>(())
/// ```
pub fn check_same_layout(host: (&Types, TypeId), device: (&Types, TypeId)) -> Result<()> {
    let ((host_types, root), (device_types, _)) = (host, device);
    let mut pending = vec![(root, device.1)];
    let mut seen = FxHashSet::default();
    while let Some(pair) = pending.pop() {
        if !seen.insert(pair) {
            continue;
        }
        let (ours, theirs) = (host_types.get(pair.0)?, device_types.get(pair.1)?);
        let differs = |part: &str| {
            let (root, name, triple) =
                (host_types.name(root), host_types.name(pair.0), device_types.triple());
            error!(LayoutMismatch, "`{root}` cannot be mapped to {triple}, where {part} of `{name}` is laid out differently")
                .with_help("use members that have the same size and alignment on both sides")
        };
        match (ours.kind(), theirs.kind()) {
            (Kind::Record(ours), Kind::Record(theirs))
                if ours.fields().len() == theirs.fields().len() =>
            {
                let place = |field: &FieldLayout| (field.offset, field.size, field.bits);
                for (ours, theirs) in ours.fields().iter().zip(theirs.fields()) {
                    if place(ours) != place(theirs) {
                        return Err(differs(&format!("member `{}`", ours.name)));
                    }
                    pending.push((ours.ty, theirs.ty));
                }
            }
            (&Kind::Pointer(ours), &Kind::Pointer(theirs))
            | (&Kind::Array { element: ours, .. }, &Kind::Array { element: theirs, .. }) => {
                pending.push((ours, theirs))
            }
            (Kind::Number(ours), Kind::Number(theirs)) if ours.is_float() == theirs.is_float() => {}
            (Kind::Opaque(_), Kind::Opaque(_)) | (Kind::Void, Kind::Void) => {}
            // Neither side can look behind a pointer to a record that it has not defined.
            (Kind::Declared(_), _) | (_, Kind::Declared(_)) => continue,
            _ => return Err(differs("the whole")),
        }
        if ours.size() != theirs.size() {
            return Err(differs("the whole"));
        }
    }
    Ok(())
}
