//! How much memory a search may still take.

use std::sync::OnceLock;

use memory_stats::memory_stats;
use rustix::process::{Resource, getrlimit};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Address space kept free under `ulimit -v`, where a failed allocation would abort.
const ADDRESS_RESERVE: u64 = 192 << 20;

/// About what it takes to report on a search that has reached a limit.
const REPORT_BYTES: u64 = 24 << 20;

/// The resident size and the address space of this process, in bytes.
fn usage() -> (u64, u64) {
    memory_stats().map_or((0, 0), |stats| {
        (stats.physical_mem as u64, stats.virtual_mem as u64)
    })
}

pub struct Allowance {
    asked: Option<u64>,
    resident_at_start: u64,
    /// The resident size at which to stop. Found late, as most searches end before it matters.
    ceiling: OnceLock<u64>,
}

impl Allowance {
    pub fn new(asked: Option<u64>) -> Self {
        Self {
            asked,
            resident_at_start: usage().0,
            ceiling: OnceLock::new(),
        }
    }

    /// Bytes that the search holds now.
    pub fn used(&self) -> u64 {
        usage().0.saturating_sub(self.resident_at_start)
    }

    /// Bytes that the search may yet take.
    pub fn room(&self) -> u64 {
        let (resident, mapped) = usage();
        let ceiling = *self.ceiling.get_or_init(|| {
            // The margins cover what is added between two looks, and the report.
            let offered = resident + default_max_memory();
            let usable = |bytes: u64| bytes - REPORT_BYTES.clamp(bytes / 8, bytes / 4);
            let asked =
                (self.asked).map(|bytes| self.resident_at_start.saturating_add(usable(bytes)));
            asked.map_or(offered, |asked| asked.min(offered))
        });
        let address_room = getrlimit(Resource::As).current.map_or(u64::MAX, |most| {
            most.saturating_sub(mapped + ADDRESS_RESERVE.min(most / 4))
        });
        ceiling.saturating_sub(resident).min(address_room)
    }
}

/// What a search may take unless told otherwise: most of what is available, in bytes.
pub fn default_max_memory() -> u64 {
    available() / 8 * 7
}

/// Bytes that the machine, and any container or control group, can still give this process.
fn available() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            false,
            ProcessRefreshKind::nothing(),
        );
        system.process(pid)?.cgroup_limits()
    });
    // Not the group's free memory, which counts the page cache as taken.
    let groups = own.into_iter().chain(system.cgroup_limits());
    groups
        .map(|group| group.total_memory.saturating_sub(group.rss))
        .fold(system.available_memory(), u64::min)
}
