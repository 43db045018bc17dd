//! The pools, and the ways into them.

use crate::harness::{Arg, JobFn, TaskFn};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::os::raw::c_uint;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

/// The deep tree, with stolen work on top of it, can outgrow Rust's default of 2 MiB.
const STACK_BYTES: usize = 32 << 20;

static CURRENT: AtomicPtr<ThreadPool> = AtomicPtr::new(null_mut());
static OTHER: AtomicPtr<ThreadPool> = AtomicPtr::new(null_mut());

fn new_pool(threads: usize) -> *mut ThreadPool {
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build()
        .expect("cannot start Rayon's threads");
    Box::into_raw(Box::new(pool))
}

pub fn pool() -> &'static ThreadPool {
    // SAFETY: the harness calls rayon_start() first, and no pool is ever freed.
    unsafe { &*CURRENT.load(SeqCst) }
}

#[no_mangle]
extern "C" fn rayon_start(threads: c_uint) {
    CURRENT.store(new_pool(threads as usize), SeqCst);
}

#[no_mangle]
extern "C" fn rayon_next_pool() {
    let mut next = OTHER.load(SeqCst);
    if next.is_null() {
        next = new_pool(pool().current_num_threads());
    }
    OTHER.store(CURRENT.swap(next, SeqCst), SeqCst);
}

#[no_mangle]
extern "C" fn rayon_enter(root: TaskFn, arg: Arg) {
    pool().install(|| root(arg));
}

#[no_mangle]
extern "C" fn rayon_execute(job: JobFn, arg: Arg) {
    pool().spawn(move || {
        job(arg);
    });
}
