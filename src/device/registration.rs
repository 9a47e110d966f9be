//! The entry table, images and descriptor that the runtime is given, and the code that gives them.

use super::image::Needed;
use super::module::{Call, Data, Function, Module, Storage};
use super::{Arch, Family, Global, GlobalKind, Image, Kernel, Offload, copy_rows};
use crate::abi::registration::{
    ENTRY_LINK, ENTRY_REQUIRES, EntryLayout, REGISTER, UNREGISTER, descriptor, image,
};
use crate::error::error;
use crate::layout::Scalar;
use crate::{Error, ErrorCode, Result};

/// The first priority that is not reserved, so that ordinary constructors can already offload.
const CONSTRUCTOR_PRIORITY: u16 = 101;

#[derive(Default)]
struct Entry {
    address: Option<String>,
    name: String,
    size: u64,
    flags: u32,
    data: u32,
}

impl Offload {
    /// Embeds `images` in the host module, with a constructor that registers them and has them
    /// unregistered at exit. Call it once for every module that has a directive, kernels or not.
    ///
    /// With several images the program uses whichever devices it finds, GPUs first. An image that
    /// lacks a kernel or variable of this table is an error, and then the module is unchanged.
    pub fn register(&self, host: &mut impl Module, images: &[Image]) -> Result<()> {
        let descriptor = &self.descriptor_symbol();
        if host.has_symbol(descriptor) {
            return Err(error!(InvalidSymbol, "this table is already registered in the module"));
        }
        if let Some(missing) = self.variables.keys().find(|symbol| !host.has_symbol(symbol)) {
            return Err(error!(InvalidSymbol, "the host module has no variable `{missing}`"));
        }
        self.registration_data(images)?.iter().try_for_each(|data| host.define_data(data))?;
        let unregister = &self.local_symbol("unregister");
        host.define_function(&Function {
            name: unregister,
            calls: &[Call { callee: UNREGISTER, result: None, argument: descriptor }],
            priority: None,
            requires_runtime: false,
            loads_images: false,
        })?;
        // A destructor would run after the exit handlers with which the drivers shut down.
        host.define_function(&Function {
            name: &self.local_symbol("register"),
            calls: &[
                Call { callee: REGISTER, result: None, argument: descriptor },
                Call { callee: "atexit", result: Some(Scalar::I32), argument: unregister },
            ],
            priority: Some(CONSTRUCTOR_PRIORITY),
            requires_runtime: !self.runtime.is_stock,
            loads_images: self.must_load_images(),
        })
    }

    /// Whether the `declare target` variables would otherwise seem absent until the first directive.
    pub(crate) fn must_load_images(&self) -> bool {
        self.runtime.is_stock
            && !self.variables.is_empty()
            && !self.version().loads_images_on_query()
    }

    pub(crate) fn descriptor_symbol(&self) -> String {
        self.local_symbol("descriptor")
    }

    /// All the host's data, each piece after those that it points to.
    pub(crate) fn registration_data<'a>(&self, images: &'a [Image]) -> Result<Vec<Data<'a>>> {
        let images = self.checked_images(images)?;
        let mut data = Vec::new();
        let entries = self.entries(copy_rows::to_register(self, &images), &mut data);
        let table = self.entry_table(&entries);
        let point_to_table = |from: &mut Data<'_>, at| {
            if !entries.is_empty() {
                point_to_range(from, at, &table);
            }
        };

        let mut list = self.blank_constant("images", images.len() * image::SIZE);
        for (index, each) in images.iter().enumerate() {
            let bytes =
                Data::new(self.local_symbol(each.arch().name()), Storage::Constant, each.bytes());
            point_to_range(&mut list, index * image::SIZE + image::BYTES, &bytes);
            point_to_table(&mut list, index * image::SIZE + image::ENTRIES);
            data.push(bytes);
        }

        let mut root = Data::zeroed(self.descriptor_symbol(), Storage::Constant, descriptor::SIZE);
        root.put(descriptor::IMAGE_COUNT, &(images.len() as u32).to_le_bytes());
        root.point(descriptor::IMAGES, &list.name, 0);
        point_to_table(&mut root, descriptor::ENTRIES);

        data.extend((!entries.is_empty()).then_some(table));
        data.extend([list, root]);
        Ok(data)
    }

    fn checked_images<'a>(&self, images: &'a [Image]) -> Result<Vec<&'a Image>> {
        let mut ordered: Vec<_> = images.iter().collect();
        ordered.sort_by_key(|image| image.arch().preference());
        let problem = match ordered.windows(2).find(|pair| pair[0].arch() == pair[1].arch()) {
            Some(pair) => format!("there are two images for {}", pair[0].arch()),
            None if images.is_empty() => "there is no image to register".into(),
            None => {
                images.iter().try_for_each(|image| image.check(self, self.needed(image.arch())))?;
                return Ok(ordered);
            }
        };
        Err(Error::new(ErrorCode::InvalidImage, problem))
    }

    pub(super) fn needed(&self, arch: Arch) -> impl Iterator<Item = Needed> {
        let suffix = if arch.family() == Family::Amdgpu { ".kd" } else { "" };
        let code = self
            .kernels
            .keys()
            .map(move |name| Needed { name: format!("{name}{suffix}"), size: None });
        let environments = self.kernels.values().filter(move |_| arch.is_gpu()).map(|kernel| {
            let Data { name, bytes, .. } = kernel.environment_data();
            Needed { name, size: Some(bytes.len() as u64) }
        });
        let variables = self.variables.values().map(|variable| Needed {
            name: variable.global.name().into(),
            size: Some(if let Global::Direct(_) = variable.global { variable.size } else { 8 }),
        });
        code.chain(environments).chain(variables)
    }

    /// Lists the entries, and adds to `data` what they point to.
    fn entries(&self, copy_rows: Option<Kernel>, data: &mut Vec<Data<'_>>) -> Vec<Entry> {
        let mut keep = |piece: Data<'static>| {
            let name = piece.name.clone();
            data.push(piece);
            name
        };
        let mut entries = Vec::new();
        for kernel in self.kernels.values().chain(&copy_rows) {
            let id = keep(kernel.id_data());
            entries.push(Entry { address: Some(id.clone()), name: id, ..Entry::default() });
        }
        for (symbol, variable) in &self.variables {
            let (address, name, size) = match &variable.global {
                Global::Direct(name) => (symbol.clone(), name, variable.size),
                Global::Reference(name) => {
                    // Writable, since the runtime puts an attached pointer back after a copy.
                    let mut pointer = Data::zeroed(name.clone(), Storage::Variable, 8);
                    pointer.point(0, symbol, 0);
                    (keep(pointer), name, 8)
                }
            };
            let name = keep(Data::string(self.local_symbol(&format!("name.{name}")), name));
            let flags = if variable.kind == GlobalKind::Link { ENTRY_LINK } else { 0 };
            entries.push(Entry { address: Some(address), name, size, flags, data: 0 });
        }
        // Last, because 22 takes a table that starts with a null word for one in its own layout.
        if !self.requires.is_empty() {
            let name = keep(Data::string(self.local_symbol("requires"), ""));
            entries.push(Entry {
                name,
                flags: ENTRY_REQUIRES,
                data: self.requires.bits(),
                ..Entry::default()
            });
        }
        entries
    }

    fn entry_table(&self, entries: &[Entry]) -> Data<'static> {
        let layout = EntryLayout::of(self.version());
        let mut table = self.blank_constant("entries", entries.len() * layout.size);
        for (entry, start) in entries.iter().zip((0..).step_by(layout.size)) {
            table.put(start, layout.header);
            if let Some(address) = &entry.address {
                table.point(start + layout.address, address, 0);
            }
            table.point(start + layout.name, &entry.name, 0);
            table.put(start + layout.bytes, &entry.size.to_le_bytes());
            table.put(start + layout.flags, &entry.flags.to_le_bytes());
            table.put(start + layout.data, &entry.data.to_le_bytes());
        }
        table
    }

    fn blank_constant(&self, role: &str, size: usize) -> Data<'static> {
        Data::zeroed(self.local_symbol(role), Storage::Constant, size)
    }

    fn local_symbol(&self, role: &str) -> String {
        format!("omp.{:08x}.{role}", self.unit >> 32)
    }
}

fn point_to_range(from: &mut Data<'_>, at: usize, range: &Data<'_>) {
    from.point(at, &range.name, 0);
    from.point(at + 8, &range.name, range.bytes.len());
}
