//! The fork/join workloads, on `rayon::join`. Many children are joined by halves, which unlike a
//! scope allocates nothing.

use crate::harness::{
    grain_leaf, uts_child, uts_child_count, Arg, Board, TaskFn, TreeNode, UtsCount, UtsNode,
    UtsTree, SKYNET_CHILDREN,
};
use rayon::join;
use std::ops::{Add, Range};
use std::os::raw::{c_int, c_long, c_uint};

/// The sum of `child(i)` over `indices`, which is not empty, with a task for each.
fn sum_children<T, F>(indices: Range<u32>, child: &F) -> T
where
    T: Add<Output = T> + Send,
    F: Fn(u32) -> T + Sync,
{
    let Range { start, end } = indices;
    if end - start == 1 {
        return child(start);
    }
    let middle = start + (end - start) / 2;
    let (low, high) = join(
        move || sum_children(start..middle, child),
        move || sum_children(middle..end, child),
    );
    low + high
}

#[no_mangle]
extern "C" fn rayon_fib(n: c_int) -> c_long {
    if n < 2 {
        return n.into();
    }
    let (a, b) = join(move || rayon_fib(n - 1), move || rayon_fib(n - 2));
    a + b
}

/// The solutions that have the next queen on one of `squares`, which is not empty.
fn queens_on(board: Board, squares: u32) -> c_long {
    let others = squares & (squares - 1);
    let queen = squares ^ others;
    let next = Board {
        free_columns: board.free_columns ^ queen,
        attacked_from_left: (board.attacked_from_left | queen) << 1,
        attacked_from_right: (board.attacked_from_right | queen) >> 1,
    };
    if others == 0 {
        return rayon_queens(next);
    }
    let (first, rest) = join(move || rayon_queens(next), move || queens_on(board, others));
    first + rest
}

#[no_mangle]
extern "C" fn rayon_queens(board: Board) -> c_long {
    match board.free_columns & !(board.attacked_from_left | board.attacked_from_right) {
        0 => (board.free_columns == 0).into(),
        squares => queens_on(board, squares),
    }
}

impl Add for UtsCount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            leaves: self.leaves + other.leaves,
            depth: self.depth.max(other.depth),
        }
    }
}

#[no_mangle]
extern "C" fn rayon_uts(tree: &UtsTree, node: &UtsNode) -> UtsCount {
    // SAFETY, here and below: the C functions only read their arguments.
    let children = unsafe { uts_child_count(tree, node) };
    let own = UtsCount {
        nodes: 1,
        leaves: (children == 0).into(),
        depth: node.depth,
    };
    if children == 0 {
        return own;
    }
    let child = |i| rayon_uts(tree, &unsafe { uts_child(node, i) });
    own + sum_children(0..children, &child)
}

#[no_mangle]
extern "C" fn rayon_skynet(first: c_long, count: c_long) -> c_long {
    if count == 1 {
        return first;
    }
    let part = count / SKYNET_CHILDREN as c_long;
    let child = move |i| rayon_skynet(first + i as c_long * part, part);
    sum_children(0..SKYNET_CHILDREN, &child)
}

#[no_mangle]
extern "C" fn rayon_tree_sum(node: &TreeNode) -> c_long {
    match (node.left, node.right) {
        (Some(left), Some(right)) => {
            let (a, b) = join(|| rayon_tree_sum(left), || rayon_tree_sum(right));
            node.value + a + b
        }
        (Some(only), None) => node.value + rayon_tree_sum(only),
        (None, _) => node.value,
    }
}

#[no_mangle]
extern "C" fn rayon_grain_tree(depth: c_uint, leaf_steps: u32, seed: u64) -> u64 {
    if depth == 0 {
        // SAFETY: it only computes.
        return unsafe { grain_leaf(leaf_steps, seed) };
    }
    let (a, b) = join(
        move || rayon_grain_tree(depth - 1, leaf_steps, 2 * seed),
        move || rayon_grain_tree(depth - 1, leaf_steps, 2 * seed + 1),
    );
    a.wrapping_add(b)
}

#[no_mangle]
extern "C" fn rayon_join(a: TaskFn, a_arg: Arg, b: TaskFn, b_arg: Arg) {
    join(move || a(a_arg), move || b(b_arg));
}
