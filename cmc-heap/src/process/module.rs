//! A *module* is the program itself, or a shared library that it has loaded.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::{Elf64_Phdr, Elf64_Sym, PF_W, PT_DYNAMIC, PT_GNU_RELRO, PT_LOAD, PT_TLS};
use object::elf::DynamicTag;
use object::elf::{DT_JMPREL, DT_NEEDED, DT_PLTRELSZ, DT_RELA, DT_RELASZ, DT_STRTAB, DT_SYMTAB};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

/// Libraries whose statics are the process's, and whose allocations no node owns.
const SYSTEM: [&str; 11] = [
    "ld-",
    "libc.",
    "libm.",
    "libdl.",
    "libpthread.",
    "librt.",
    "libutil.",
    "libgcc_s.",
    "libasan.",
    "libubsan.",
    "libclang_rt.",
];

unsafe extern "C" {
    fn __tls_get_addr(module_and_offset: &[usize; 2]) -> *mut u8;
}

#[derive(Clone)]
pub struct Module {
    pub path: PathBuf,
    /// What is added to the addresses in its file.
    pub base: usize,
    headers: &'static [Elf64_Phdr],
    tls_id: usize,
}

/// A place where the loader puts the address of a function.
pub struct Import {
    pub name: &'static CStr,
    pub slot: usize,
    /// Whether that happens at the first call.
    pub is_lazy: bool,
}

/// A static or a thread-local.
pub struct Variable {
    pub name: String,
    /// Addresses, or offsets among the module's thread-locals.
    pub place: Range<usize>,
    pub is_thread_local: bool,
}

impl Module {
    fn all() -> Vec<Self> {
        unsafe extern "C" fn add(
            info: *mut libc::dl_phdr_info,
            _: usize,
            all: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes a module, and no library of a model is ever unloaded.
            unsafe {
                let (info, all) = (&*info, &mut *all.cast::<Vec<Module>>());
                let name = CStr::from_ptr(info.dlpi_name).to_bytes();
                all.push(Module {
                    path: OsStr::from_bytes(if all.is_empty() {
                        b"/proc/self/exe"
                    } else {
                        name
                    })
                    .into(),
                    base: info.dlpi_addr as usize,
                    headers: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                    tls_id: info.dlpi_tls_modid,
                });
            }
            0
        }
        let mut all = Vec::new();
        // SAFETY: the callback takes this type.
        unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
        all
    }

    /// The module that holds some code, and then the libraries that it needs, but for the system's.
    pub fn of_code(address: usize) -> Vec<Self> {
        let all = Self::all();
        let mut found = Vec::from_iter(all.iter().filter(|it| it.holds(address)).cloned());
        let mut done = 0;
        while let Some(module) = found.get(done).cloned() {
            for needed in module
                .dynamic(DT_NEEDED)
                .map(|at| module.string(at).to_string_lossy())
            {
                let is_needed = |it: &&Self| it.path.ends_with(&*needed);
                if !SYSTEM.iter().any(|it| needed.starts_with(it))
                    && !found.iter().any(|it| is_needed(&it))
                {
                    found.extend(all.iter().find(is_needed).cloned());
                }
            }
            done += 1;
        }
        found
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = (&'static Elf64_Phdr, Range<usize>)> {
        let (headers, base) = (self.headers.iter(), self.base);
        headers.filter(move |it| it.p_type == kind).map(move |it| {
            let start = base + it.p_vaddr as usize;
            (it, start..start + it.p_memsz as usize)
        })
    }

    /// The bytes from an address to the end of its segment, if those are constants.
    pub fn rest(&self, address: usize) -> Option<&'static [u8]> {
        let (header, segment) = self.segments(PT_LOAD).find(|it| it.1.contains(&address))?;
        let end = match header.p_flags & PF_W {
            0 => segment.end,
            _ => {
                Some(self.protected())
                    .filter(|it| it.contains(&address))?
                    .end
            }
        };
        // SAFETY: they are mapped, and cannot be written.
        Some(unsafe { std::slice::from_raw_parts(address as *const u8, end - address) })
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments(PT_LOAD).any(|it| it.1.contains(&address))
    }

    pub fn is_dynamic(&self) -> bool {
        self.dynamic(DT_NEEDED).next().is_some()
    }

    pub fn writable(&self) -> Vec<Range<usize>> {
        let segments = self.segments(PT_LOAD).filter(|it| it.0.p_flags & PF_W != 0);
        segments.map(|it| it.1).collect()
    }

    /// The part of that which became read-only once it was loaded.
    pub fn protected(&self) -> Range<usize> {
        self.segments(PT_GNU_RELRO)
            .next()
            .map(|it| it.1)
            .unwrap_or_default()
    }

    /// Where this thread has its thread-locals, and what they start as.
    pub fn thread_locals(&self) -> Option<(usize, Vec<u8>)> {
        let (header, template) = self.segments(PT_TLS).next()?;
        // SAFETY: the module has thread-locals, of which the file holds those that are not zeros.
        let (start, given) = unsafe {
            let given =
                std::slice::from_raw_parts(template.start as *const u8, header.p_filesz as usize);
            (self.thread_locals_start(), given)
        };
        let mut bytes = given.to_vec();
        bytes.resize(template.len(), 0);
        Some((start, bytes))
    }

    /// # Safety
    ///
    /// The module must have thread-locals.
    pub unsafe fn thread_locals_start(&self) -> usize {
        // SAFETY: the caller vouches for it.
        unsafe { __tls_get_addr(&[self.tls_id, 0]) as usize }
    }

    fn dynamic(&self, tag: DynamicTag) -> impl Iterator<Item = usize> {
        let tag = tag.0 as usize;
        let entries = self.segments(PT_DYNAMIC).flat_map(|(_, place)| {
            // SAFETY: the segment is an array of tags and values.
            unsafe {
                std::slice::from_raw_parts(place.start as *const [usize; 2], place.len() / 16)
            }
        });
        entries
            .take_while(|it| it[0] != 0)
            .filter(move |it| it[0] == tag)
            .map(|it| it[1])
    }

    /// glibc adds the base to these entries, and other loaders do not.
    fn table(&self, tag: DynamicTag) -> usize {
        let address = self.dynamic(tag).next().unwrap_or(0);
        if address < self.base {
            self.base + address
        } else {
            address
        }
    }

    fn string(&self, offset: usize) -> &'static CStr {
        // SAFETY: the offset comes from the module's own tables.
        unsafe { CStr::from_ptr((self.table(DT_STRTAB) + offset) as *const _) }
    }

    pub fn imports(&self) -> Vec<Import> {
        let mut imports = Vec::new();
        for (table, size) in [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)] {
            let (start, count) = (
                self.table(table),
                self.dynamic(size).next().unwrap_or(0) / 24,
            );
            for position in 0..count {
                // SAFETY: the table has this many relocations, each with the index of a symbol.
                let ([offset, ..], symbol) = unsafe {
                    let relocation = *(start as *const [usize; 3]).add(position);
                    (
                        relocation,
                        *(self.table(DT_SYMTAB) as *const Elf64_Sym).add(relocation[1] >> 32),
                    )
                };
                // A function that the module defines has a section.
                let name = self.string(symbol.st_name as usize * usize::from(symbol.st_shndx == 0));
                imports.push(Import {
                    name,
                    slot: self.base + offset,
                    is_lazy: table == DT_JMPREL,
                });
            }
        }
        imports
    }

    /// Its file, which stays mapped.
    pub fn file(&self) -> Option<object::File<'static>> {
        // SAFETY: a loaded file is not changed in place, or the program would break first.
        let map = unsafe { memmap2::Mmap::map(&File::open(&self.path).ok()?) }.ok()?;
        object::File::parse(&**Box::leak(Box::new(map))).ok()
    }

    pub fn variables(&self) -> Vec<Variable> {
        let Some(file) = self.file() else {
            return Vec::new();
        };
        let is_data = |kind| matches!(kind, SymbolKind::Data | SymbolKind::Tls);
        let symbols = file
            .symbols()
            .filter(|it| is_data(it.kind()) && it.size() != 0);
        Vec::from_iter(symbols.map(|symbol| {
            let is_thread_local = symbol.kind() == SymbolKind::Tls;
            let start = symbol.address() as usize + if is_thread_local { 0 } else { self.base };
            let name = format!(
                "{:#}",
                rustc_demangle::demangle(symbol.name().unwrap_or_default())
            );
            Variable {
                name,
                place: start..start + symbol.size() as usize,
                is_thread_local,
            }
        }))
    }

    /// The addresses of a section, or none.
    pub fn section(&self, name: &str) -> Range<usize> {
        let place = || {
            let file = self.file()?;
            let section = file.section_by_name(name)?;
            let start = self.base + section.address() as usize;
            Some(start..start + section.size() as usize)
        };
        place().unwrap_or_default()
    }
}
