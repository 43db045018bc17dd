//! The C harness's types and kernels. rayon.c asserts what is assumed of them.

use std::ffi::c_void;
use std::os::raw::{c_int, c_long};

pub const SKYNET_CHILDREN: u32 = 10;
pub const TILES_PER_THREAD: usize = 16;

/// A callback's argument, which Rust only passes on.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Arg(pub *mut c_void);

// SAFETY: the workloads write their callbacks to be called from any thread.
unsafe impl Send for Arg {}
unsafe impl Sync for Arg {}

pub type TaskFn = extern "C" fn(Arg);
pub type RangeFn = extern "C" fn(usize, usize, Arg);
pub type JobFn = extern "C" fn(Arg) -> c_int;
pub type CompareFn = extern "C" fn(*const c_void, *const c_void, Arg) -> c_int;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Board {
    pub free_columns: u32,
    pub attacked_from_left: u32,
    pub attacked_from_right: u32,
}

#[repr(C)]
pub struct TreeNode<'a> {
    pub left: Option<&'a TreeNode<'a>>,
    pub right: Option<&'a TreeNode<'a>>,
    pub value: c_long,
}

#[repr(C)]
pub struct UtsTree {
    opaque: [u8; 0],
}

#[repr(C)]
pub struct UtsNode {
    state: [u8; 20],
    pub depth: u32,
}

#[repr(C)]
pub struct UtsCount {
    pub nodes: u64,
    pub leaves: u64,
    pub depth: u32,
}

extern "C" {
    pub fn add_items(begin: usize, end: usize, items: *const u32, sum: u32) -> u32;
    pub fn grain_leaf(steps: u32, seed: u64) -> u64;
    pub fn uts_child(parent: &UtsNode, index: u32) -> UtsNode;
    pub fn uts_child_count(tree: *const UtsTree, node: &UtsNode) -> u32;
}
