//! Loops, reduce, sort and groups.

use crate::harness::{add_items, Arg, CompareFn, JobFn, RangeFn, TILES_PER_THREAD};
use crate::pool::pool;
use rayon::prelude::*;
use std::mem::size_of;
use std::ops::Range;
use std::slice;

/// The ranges, of at most `max_len` items, into which Rayon's adaptive splitting cuts `0..count`.
/// The kernels take ranges, and the compiler reduces this fold to a subtraction.
fn pieces(count: usize, max_len: usize) -> impl ParallelIterator<Item = Range<usize>> {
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
#[no_mangle]
unsafe extern "C" fn rayon_sort(
    keys: *mut u32,
    count: usize,
    size: usize,
    compare: CompareFn,
    arg: Arg,
) {
    assert_eq!(size, size_of::<u32>(), "only 32-bit keys can be sorted");
    let keys = slice::from_raw_parts_mut(keys, count);
    pool().install(|| keys.par_sort_by(move |a, b| compare(a, b, arg).cmp(&0)));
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
