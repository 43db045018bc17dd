import java.util.concurrent.ForkJoinTask;

/**
 * The recursions that return a number. Each forks all its children but one and calls that one. It
 * joins the newest first, which the pool can then take straight back from its own queue.
 */
@SuppressWarnings("serial") // tasks are never serialised
final class Recursions {
    private static final int SKYNET_CHILDREN = 10;

    private Recursions() {}

    /** What RecursiveTask is, but for a primitive result, which only the root has to box. */
    abstract static class Sum extends ForkJoinTask<Long> {
        long result;

        @Override
        public final Long getRawResult() {
            return result;
        }

        @Override
        protected final void setRawResult(Long value) {
            result = value;
        }

        /** A failed child leaves 0, which the check of the answer then finds. */
        final long joinSum() {
            quietlyJoin();
            return result;
        }
    }

    static final class Fib extends Sum {
        private final int n;

        Fib(int n) {
            this.n = n;
        }

        private static long fib(int n) {
            if (n < 2) {
                return n;
            }
            Fib forked = new Fib(n - 1);
            forked.fork();
            return fib(n - 2) + forked.joinSum();
        }

        @Override
        protected boolean exec() {
            result = fib(n);
            return true;
        }
    }

    /** The masks are those of queens.h. */
    static final class Queens extends Sum {
        private final int free;
        private final int left;
        private final int right;
        private final Queens olderSibling;

        private Queens(int free, int left, int right, Queens olderSibling) {
            this.free = free;
            this.left = left;
            this.right = right;
            this.olderSibling = olderSibling;
        }

        static Queens empty(int size) {
            return new Queens((1 << size) - 1, 0, 0, null);
        }

        private static long solutions(int free, int left, int right) {
            int squares = free & ~(left | right);
            if (squares == 0) {
                return free == 0 ? 1 : 0;
            }
            Queens forked = null;
            int queen = Integer.lowestOneBit(squares);
            while (queen != squares) {
                forked = new Queens(
                        free ^ queen, (left | queen) << 1, (right | queen) >>> 1, forked);
                forked.fork();
                squares ^= queen;
                queen = Integer.lowestOneBit(squares);
            }
            long sum = solutions(free ^ queen, (left | queen) << 1, (right | queen) >>> 1);
            for (; forked != null; forked = forked.olderSibling) {
                sum += forked.joinSum();
            }
            return sum;
        }

        @Override
        protected boolean exec() {
            result = solutions(free, left, right);
            return true;
        }
    }

    static final class Skynet extends Sum {
        private final long first;
        private final long count;
        private Skynet olderSibling;

        Skynet(long first, long count) {
            this.first = first;
            this.count = count;
        }

        private static long skynet(long first, long count) {
            if (count == 1) {
                return first;
            }
            long part = count / SKYNET_CHILDREN;
            Skynet forked = null;
            for (int i = 1; i < SKYNET_CHILDREN; i++) {
                Skynet child = new Skynet(first + i * part, part);
                child.olderSibling = forked;
                child.fork();
                forked = child;
            }
            long sum = skynet(first, part);
            for (; forked != null; forked = forked.olderSibling) {
                sum += forked.joinSum();
            }
            return sum;
        }

        @Override
        protected boolean exec() {
            result = skynet(first, count);
            return true;
        }
    }

    /** A node that has only one child has it on the left. */
    record Node(Node left, Node right, long value) {
        static Node build(long first, long count) {
            if (count == 0) {
                return null;
            }
            return new Node(build(first + 1, count / 2),
                    build(first + 1 + count / 2, (count - 1) / 2), first);
        }
    }

    static final class TreeSum extends Sum {
        private final Node root;

        TreeSum(Node root) {
            this.root = root;
        }

        private static long sum(Node node) {
            if (node.right == null) {
                return node.left == null ? node.value : node.value + sum(node.left);
            }
            TreeSum forked = new TreeSum(node.right);
            forked.fork();
            return node.value + sum(node.left) + forked.joinSum();
        }

        @Override
        protected boolean exec() {
            result = sum(root);
            return true;
        }
    }
}
