//! The `unlist` command.

/// libyaml allocates several times for each scalar, and the system allocator is slow in a
/// multithreaded process. Debug builds use the system allocator so that valgrind can track the
/// heap.
#[cfg_attr(not(debug_assertions), global_allocator)]
#[cfg_attr(debug_assertions, expect(dead_code))]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    unlist::cli_main()
}
