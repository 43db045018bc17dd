import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.concurrent.RecursiveTask;

/** The search of one subtree of the tree that launch.c describes. uts.c defines the trees. */
@SuppressWarnings("serial") // tasks are never serialised
final class Uts extends RecursiveTask<Uts.Count> {
    record Count(long nodes, long leaves, int depth) {
        Count plus(Count other) {
            return new Count(
                    nodes + other.nodes, leaves + other.leaves, Math.max(depth, other.depth));
        }
    }

    static final Count EXPECTED = new Count(
            Long.getLong("uts.nodes"), Long.getLong("uts.leaves"), Integer.getInteger("uts.depth"));

    private static final boolean BINOMIAL = Boolean.getBoolean("uts.binomial");
    private static final int BRANCHING = Integer.getInteger("uts.branching");
    private static final int DEPTH_LIMIT = Integer.getInteger("uts.depthLimit");
    private static final double FERTILITY = Double.parseDouble(System.getProperty("uts.fertility"));
    private static final int LITTER = Integer.getInteger("uts.litter");
    private static final double LOG_GO_ON_CHANCE = Math.log(1.0 - 1.0 / (1.0 + BRANCHING));

    private static final int MAX_GEOMETRIC_CHILDREN = 100;
    private static final int ROOT_PREFIX_BYTES = 16;
    private static final int STATE_BYTES = 20;
    private static final ThreadLocal<MessageDigest> SHA1 = ThreadLocal.withInitial(Uts::newSha1);

    /** The node's state is the hash of the prefix and the number. */
    private final byte[] prefix;
    private final int number;
    private final int depth;
    private final Uts olderSibling;

    private Uts(byte[] prefix, int number, int depth, Uts olderSibling) {
        this.prefix = prefix;
        this.number = number;
        this.depth = depth;
        this.olderSibling = olderSibling;
    }

    static Uts root() {
        return new Uts(new byte[ROOT_PREFIX_BYTES], Integer.getInteger("uts.seed"), 0, null);
    }

    private static MessageDigest newSha1() {
        try {
            return MessageDigest.getInstance("SHA-1");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private byte[] state() {
        ByteBuffer message = ByteBuffer.allocate(prefix.length + Integer.BYTES);
        return SHA1.get().digest(message.put(prefix).putInt(number).array());
    }

    /** The node's random number, in [0, 1). */
    private static double draw(byte[] state) {
        int bits = ByteBuffer.wrap(state).getInt(STATE_BYTES - Integer.BYTES);
        return (bits & Integer.MAX_VALUE) * 0x1p-31;
    }

    private int childCount(byte[] state) {
        if (BINOMIAL) {
            if (depth == 0) {
                return BRANCHING;
            }
            return draw(state) < FERTILITY ? LITTER : 0;
        }
        if (depth >= DEPTH_LIMIT) {
            return 0;
        }
        int children = (int) (Math.log(1.0 - draw(state)) / LOG_GO_ON_CHANCE);
        return Math.min(children, MAX_GEOMETRIC_CHILDREN);
    }

    @Override
    protected Count compute() {
        byte[] state = state();
        int children = childCount(state);
        Count count = new Count(1, children == 0 ? 1 : 0, depth);
        if (children == 0) {
            return count;
        }
        Uts forked = null;
        for (int i = 1; i < children; i++) {
            forked = new Uts(state, i, depth + 1, forked);
            forked.fork();
        }
        count = count.plus(new Uts(state, 0, depth + 1, null).compute());
        for (; forked != null; forked = forked.olderSibling) {
            count = count.plus(forked.join());
        }
        return count;
    }
}
