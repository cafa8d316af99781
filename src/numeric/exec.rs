//! Threads, progress and cancellation for the length of one call.
//!
//! Callers cut work into pieces by its size alone and combine the results in order, so the number
//! of threads changes no bit. The pool starts only once it would pay, and ends with the call: a
//! process-wide pool would hang the child of a `fork`.

use crate::error::{Result, ensure};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, JoinHandle, ThreadId};
use std::time::{Duration, Instant};

/// Takes the share of the work that is done, and returns true to cancel.
pub type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// The name of every thread that gpemu starts.
pub const WORKER_NAME: &str = "gpemu-worker";

/// Floating-point operations that one core does in the time that a pool takes to start and stop.
const POOL_COST: f64 = 1.2e7;
/// The least work, in operations, that is worth handing to a pool that is already running. Its data
/// have to follow it to another core's cache.
const HANDOVER_COST: f64 = 2e6;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(20);

/// Consecutive ranges of at most `size` that cover `0..count`.
pub fn blocks(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}

/// The threads that the environment allows a call that does not say. It is read each time, since a
/// worker may set it after a fork. OpenMP's variable lists a number for each level of nesting.
fn process_cap() -> Option<usize> {
    let read = |name| std::env::var(name).ok()?.split(',').next()?.trim().parse().ok();
    ["GPEMU_THREADS", "OMP_NUM_THREADS"].into_iter().filter_map(read).find(|&count| count > 0)
}

struct Pool {
    workers: Option<ThreadPool>,
    handles: Vec<JoinHandle<()>>,
}

impl Pool {
    /// Starts the threads beside the caller's own. If the system refuses them, there are none.
    fn start(threads: usize) -> Self {
        let mut handles = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(threads - 1).spawn_handler(|worker| {
            handles.push(thread::Builder::new().name(WORKER_NAME.into()).spawn(|| worker.run())?);
            Ok(())
        });
        let workers = if threads > 1 {
            builder.build().ok()
        } else {
            drop(builder);
            None
        };
        Self { workers, handles }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.workers = None;
        for handle in self.handles.drain(..) {
            // A task's panic has already reached the caller through its scope.
            let _ = handle.join();
        }
    }
}

/// What one call may use of the machine, and how it tells its caller about progress.
#[derive(Default)]
pub struct Exec<'a> {
    threads: Option<usize>,
    progress: Option<(Progress<'a>, ThreadId)>,
    pool: OnceLock<Pool>,
    /// Set while tasks run in parallel; a task's own subtasks then run inline.
    busy: AtomicBool,
    cancelled: AtomicBool,
    work_seen: AtomicU64,
    planned: AtomicU64,
    done: AtomicU64,
    last_report: Mutex<Option<Instant>>,
}

impl<'a> Exec<'a> {
    /// Uses at most `threads` threads, or all that are available. `progress` is only ever called
    /// on the present thread.
    pub fn new(threads: Option<usize>, progress: Option<Progress<'a>>) -> Self {
        let progress = progress.map(|report| (report, thread::current().id()));
        Self { threads, progress, ..Self::default() }
    }

    /// Announces `work` more units, in the measure that [`Self::advance`] will use.
    pub fn plan(&self, work: f64) {
        self.planned.fetch_add(work as u64, Relaxed);
    }

    /// Records `work` units as done, then polls.
    pub fn advance(&self, work: f64) -> Result<()> {
        self.done.fetch_add(work as u64, Relaxed);
        self.poll()
    }

    /// Reports progress if it is time to, and fails if the call has been cancelled.
    pub fn poll(&self) -> Result<()> {
        if let Some((report, caller)) = self.progress
            && caller == thread::current().id()
            && !self.cancelled.load(Relaxed)
        {
            let mut last = self.last_report.lock().expect("only one thread takes this lock");
            if last.is_none_or(|time| time.elapsed() >= PROGRESS_INTERVAL) {
                let share =
                    self.done.load(Relaxed) as f64 / self.planned.load(Relaxed).max(1) as f64;
                // A search may outrun its plan, so the last fifth is approached and never passed.
                let shown = if share < 0.8 { share } else { 1.0 - 0.04 / (share - 0.6) };
                self.cancelled.store(report(shown), Relaxed);
                *last = Some(Instant::now());
            }
        }
        self.check_cancelled()
    }

    fn check_cancelled(&self) -> Result<()> {
        ensure!(!self.cancelled.load(Relaxed), Cancelled, "cancelled");
        Ok(())
    }

    /// Applies `task` to each item and returns the results in order, or the first error in order.
    /// `work` estimates the floating-point operations of all items together.
    pub fn map<T: Send, R: Send>(
        &self,
        work: f64,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_with(work, items, || Ok(()), |(), item| task(item))
    }

    /// [`Self::map`], with scratch space that each thread makes once.
    pub fn map_with<T: Send, W, R: Send>(
        &self,
        work: f64,
        items: impl IntoIterator<Item = T>,
        scratch: impl Fn() -> Result<W> + Sync,
        task: impl Fn(&mut W, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items: Vec<T> = items.into_iter().collect();
        let count = items.len();
        let queue = Mutex::new(items.into_iter().enumerate());
        let results = Mutex::new(Vec::with_capacity(count));
        self.share(work, count, &|| {
            let mut space = None;
            let next = || queue.lock().expect("no panic under this lock").next();
            while let Some((index, item)) = next() {
                let result = self.poll().and_then(|()| match &mut space {
                    Some(space) => task(space, item),
                    None => task(space.insert(scratch()?), item),
                });
                if result.is_err() {
                    while next().is_some() {}
                }
                results.lock().expect("no panic under this lock").push((index, result));
            }
        });
        // The callback may have cancelled during the wait for the last task.
        self.check_cancelled()?;
        let mut results = results.into_inner().expect("no panic under this lock");
        let mut ordered: Vec<_> = (0..count).map(|_| None).collect();
        for (index, result) in results.drain(..) {
            ordered[index] = Some(result);
        }
        ordered.into_iter().flatten().collect()
    }

    /// Runs `drain` on the present thread, and on as many others as the work deserves.
    fn share(&self, work: f64, count: usize, drain: &(dyn Fn() + Sync)) {
        /// Counts down when dropped, so that a panic also counts.
        struct Running<'a>(&'a AtomicUsize);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Relaxed);
            }
        }

        let Some(workers) = self.workers(work, count) else { return drain() };
        let helpers = workers.current_num_threads().min(count - 1);
        let running = AtomicUsize::new(helpers);
        self.busy.store(true, Relaxed);
        workers.in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    let _running = Running(&running);
                    drain();
                });
            }
            drain();
            // Short waits spin, since waking costs more than a tile. Long ones stay cancellable.
            let since = Instant::now();
            while running.load(Relaxed) > 0 {
                if since.elapsed() < Duration::from_millis(2) {
                    thread::yield_now();
                } else {
                    let _ = self.poll();
                    thread::sleep(Duration::from_micros(100));
                }
            }
        });
        self.busy.store(false, Relaxed);
    }

    fn workers(&self, work: f64, count: usize) -> Option<&ThreadPool> {
        if count < 2 || work < HANDOVER_COST || self.busy.load(Relaxed) {
            return None;
        }
        // A pool starts for work that clearly pays for it, or in a call so long that its cost is lost.
        let seen = self.work_seen.fetch_add(work as u64, Relaxed) as f64;
        if self.pool.get().is_none() && work < 4.0 * POOL_COST && seen < 30.0 * POOL_COST {
            return None;
        }
        let start = || {
            let available = thread::available_parallelism().map_or(1, usize::from);
            let default = || process_cap().map_or(available, |cap| cap.min(available));
            Pool::start(self.threads.unwrap_or_else(default).clamp(1, 4 * available))
        };
        self.pool.get_or_init(start).workers.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{ErrorKind, error};
    use std::sync::Barrier;

    #[test]
    fn results_and_errors_come_in_order() {
        let exec = Exec::new(Some(3), None);
        let squares = exec.map(1e9, 0..100, |i| Ok(i * i)).unwrap();
        assert_eq!(squares, (0..100).map(|i| i * i).collect::<Vec<_>>());
        let fail = |i| if i < 40 { Ok(i) } else { Err(error!(Input, "{i}")) };
        assert_eq!(exec.map(1e9, 0..100, fail).unwrap_err().message, "40");
    }

    #[test]
    fn cancelling_during_the_wait_for_another_thread_counts() {
        let caller = thread::current().id();
        let started = Barrier::new(2);
        let waiting = AtomicBool::new(false);
        let cancel = |_| waiting.load(Relaxed);
        let exec = Exec::new(Some(2), Some(&cancel));
        let task = |_| {
            started.wait();
            waiting.fetch_or(thread::current().id() == caller, Relaxed);
            while thread::current().id() != caller && !exec.cancelled.load(Relaxed) {}
            Ok(())
        };
        assert_eq!(exec.map(1e9, 0..2, task).unwrap_err().kind, ErrorKind::Cancelled);
    }

    #[test]
    fn progress_stays_on_the_calling_thread_and_cancels() {
        let caller = thread::current().id();
        let cancel = |_| thread::current().id() == caller;
        let exec = Exec::new(Some(3), Some(&cancel));
        let endless = |_| -> Result<()> {
            loop {
                exec.poll()?;
            }
        };
        assert_eq!(exec.map(1e9, 0..8, endless).unwrap_err().kind, ErrorKind::Cancelled);
    }
}
