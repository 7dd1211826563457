//! What this machine can spare.

use std::num::NonZeroUsize;

use sysinfo::{MemoryRefreshKind, System};

/// The bytes that a job may take: most of what the machine, its container and the process's own limits allow.
///
/// Totals count, not what is free just now, so that a job is not refused on one run and done on the next.
pub fn memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let total = match system.total_memory() {
        0 => fewest::covering::Options::default().memory,
        installed => system.cgroup_limits().map_or(installed, |limits| limits.total_memory),
    };
    total.min(process_limit()) / 5 * 4
}

#[cfg(unix)]
fn process_limit() -> u64 {
    let soft_limit = |resource: rlimit::Resource| resource.get_soft().unwrap_or(u64::MAX);
    soft_limit(rlimit::Resource::AS).min(soft_limit(rlimit::Resource::DATA))
}

#[cfg(not(unix))]
fn process_limit() -> u64 {
    u64::MAX
}

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// As many as `-j` says, or else one for each core.
pub fn threads(jobs: Option<NonZeroUsize>) -> usize {
    jobs.map_or_else(cores, usize::from)
}
