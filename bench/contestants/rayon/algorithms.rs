//! Loops, reduce, sort and groups.

use crate::harness::{add_items, Arg, CompareFn, JobFn, RangeFn, TILES_PER_THREAD};
use crate::pool::pool;
use rayon::prelude::*;
use std::ops::Range;
use std::slice;

/// The ranges, of at most `max_len` items, into which Rayon's adaptive splitting cuts `0..count`.
/// The kernels take ranges, and the compiler reduces this fold to a subtraction.
pub fn pieces(count: usize, max_len: usize) -> impl ParallelIterator<Item = Range<usize>> {
    (0..count)
        .into_par_iter()
        .with_max_len(max_len)
        .fold(|| (0, 0), |(len, _), index| (len + 1, index + 1))
        .map(|(len, end)| end - len..end)
}

/// Without a longest piece Rayon starts with two for each thread, too few for a skewed loop.
#[no_mangle]
extern "C" fn rayon_loop(count: usize, body: RangeFn, arg: Arg) {
    let tile = count / (TILES_PER_THREAD * pool().current_num_threads());
    pool().install(|| pieces(count, tile.max(1)).for_each(|part| body(part.start, part.end, arg)));
}

#[no_mangle]
unsafe extern "C" fn rayon_reduce(items: *const u32, count: usize) -> u32 {
    let items = slice::from_raw_parts(items, count);
    pool().install(|| {
        pieces(count, usize::MAX)
            .map(|part| add_items(part.start, part.end, items.as_ptr(), 0))
            .reduce(|| 0, u32::wrapping_add)
    })
}

/// Stable, as skua_sort() is.
unsafe fn sort_as<T: Send>(base: Arg, count: usize, compare: CompareFn, arg: Arg) {
    let items = slice::from_raw_parts_mut(base.0.cast::<T>(), count);
    let start = |item: &T| (item as *const T).cast();
    pool().install(|| items.par_sort_by(move |a, b| compare(start(a), start(b), arg).cmp(&0)));
}

/// For the sizes in workloads/elements.h.
#[no_mangle]
unsafe extern "C" fn rayon_sort(
    base: Arg,
    count: usize,
    size: usize,
    compare: CompareFn,
    arg: Arg,
) {
    let sort = match size {
        4 => sort_as::<u32>,
        8 => sort_as::<u64>,
        16 => sort_as::<[u64; 2]>,
        64 => sort_as::<[u64; 8]>,
        72 => sort_as::<[u64; 9]>,
        128 => sort_as::<[u64; 16]>,
        512 => sort_as::<[u64; 64]>,
        _ => panic!("elements of {} bytes cannot be sorted", size),
    };
    sort(base, count, compare, arg);
}

#[no_mangle]
unsafe extern "C" fn rayon_group(task: JobFn, items: *mut u32, count: usize) {
    let items = slice::from_raw_parts_mut(items, count);
    pool().scope(|scope| {
        for item in items {
            scope.spawn(move |_| {
                task(Arg((item as *mut u32).cast()));
            });
        }
    });
}
