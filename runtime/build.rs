//! Gives the library its soname, by which the loader keeps to one copy in a process.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libomp_map_rt.so");
    println!("cargo::rustc-check-cfg=cfg(loom)");
}
