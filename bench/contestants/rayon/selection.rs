//! Filter, find-first and histogram.

use crate::algorithms::pieces;
use crate::harness::TILES_PER_THREAD;
use crate::pool::pool;
use rayon::prelude::*;
use std::slice;

const BINS: usize = 256;

extern "C" {
    fn count_kept(begin: usize, end: usize, items: *const u32) -> usize;
    fn copy_kept(begin: usize, end: usize, items: *const u32, out: *mut u32) -> usize;
    fn find_item(begin: usize, end: usize, items: *const u32, wanted: u32) -> usize;
    fn count_bins(begin: usize, end: usize, items: *const u32, counts: *mut u32);
    fn add_bins(counts: *mut u32, more: *const u32);
}

/// Short tiles would cost more than their items.
fn tile(count: usize) -> usize {
    (count / (TILES_PER_THREAD * pool().current_num_threads())).max(1024)
}

/// Counting first is much faster than `filter().collect()`, which joins a list of vectors.
#[no_mangle]
unsafe extern "C" fn rayon_filter(items: *const u32, count: usize, out: *mut u32) -> usize {
    let tiles = slice::from_raw_parts(items, count).par_chunks(tile(count));
    let mut rest = slice::from_raw_parts_mut(out, count);
    pool().install(move || {
        let count_tile = |tile: &[u32]| count_kept(0, tile.len(), tile.as_ptr());
        let counts: Vec<usize> = tiles.clone().map(count_tile).collect();
        let mut places = Vec::with_capacity(counts.len());
        for kept in counts {
            let (place, after) = rest.split_at_mut(kept);
            places.push(place);
            rest = after;
        }
        tiles.zip(places).for_each(|(tile, place)| {
            copy_kept(0, tile.len(), tile.as_ptr(), place.as_mut_ptr());
        });
        count - rest.len()
    })
}

#[no_mangle]
unsafe extern "C" fn rayon_find(items: *const u32, count: usize, wanted: u32) -> usize {
    let length = tile(count);
    let tiles = slice::from_raw_parts(items, count).par_chunks(length);
    let search = |(number, tile): (usize, &[u32])| {
        let place = find_item(0, tile.len(), tile.as_ptr(), wanted);
        (place < tile.len()).then_some(number * length + place)
    };
    pool().install(|| tiles.enumerate().find_map_first(search).unwrap_or(count))
}

#[no_mangle]
unsafe extern "C" fn rayon_histogram(items: *const u32, count: usize, counts: *mut u32) {
    let items = slice::from_raw_parts(items, count);
    let total = pool().install(|| {
        pieces(count, usize::MAX)
            .map(|part| {
                let mut own = [0; BINS];
                count_bins(part.start, part.end, items.as_ptr(), own.as_mut_ptr());
                own
            })
            .reduce_with(|mut sum, more| {
                add_bins(sum.as_mut_ptr(), more.as_ptr());
                sum
            })
    });
    if let Some(total) = total {
        add_bins(counts, total.as_ptr());
    }
}
