//! The size of a compiler's output.

use object::elf::{ELFMAG, FileHeader64, SHF_ALLOC};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, Result};

/// The instructions in the first module of some LLVM IR, which is the host's.
pub fn instructions(ir: &str) -> usize {
    let host = ir.split("; ModuleID").nth(1).unwrap_or(ir);
    host.lines().filter(|line| line.starts_with("  ")).count()
}

/// The bytes that an object file loads, without an embedded device image. Clang's is in a section
/// that is not loaded.
pub fn host_bytes(file: &[u8]) -> Result<usize> {
    let header = FileHeader64::<Endianness>::parse(file)?;
    let endian = header.endian()?;
    let mut total = 0;
    for section in header.section_headers(endian, file)? {
        if section.sh_flags(endian) & u64::from(SHF_ALLOC) != 0 {
            total += section.sh_size(endian) as usize - image_bytes(section.data(endian, file)?)?;
        }
    }
    Ok(total)
}

/// The length of the ELF file inside `data`, if there is one. It ends with its section headers.
fn image_bytes(data: &[u8]) -> Result<usize> {
    let Some(start) = data.windows(ELFMAG.len()).position(|bytes| bytes == ELFMAG) else {
        return Ok(0);
    };
    let header = FileHeader64::<Endianness>::parse(&data[start..])?;
    let endian = header.endian()?;
    let headers = usize::from(header.e_shnum(endian)) * usize::from(header.e_shentsize(endian));
    Ok(header.e_shoff(endian) as usize + headers)
}
