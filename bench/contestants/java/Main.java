import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Supplier;

/** Measures one workload, and reports as runner.c does. launch.c sets the system properties. */
public final class Main {
    private static final int THREADS = Integer.getInteger("threads");
    private static final int SIZE = Integer.getInteger("size");
    private static final Long ANSWER = Long.getLong("answer");
    private static final double MICROSECOND = 1e3;
    private static final double MILLISECOND = 1e6;

    private Main() {}

    private static ExecutorService jobPool() {
        String name = System.getProperty("pool");
        return switch (name) {
            case "ThreadPoolExecutor" ->
                    Pools.bounded(THREADS, Integer.getInteger("jobs.capacity"));
            case "ForkJoinPool" -> Pools.firstInFirstOut(THREADS);
            default -> throw new IllegalArgumentException("no pool " + name);
        };
    }

    private static void measureJobs() {
        int count = Integer.getInteger("jobs.count");
        Sample sample = Sample.of(new Jobs(jobPool(), count)::runBurst);
        sample.report(count / (sample.stepNs() / MICROSECOND));
    }

    /** The caller sleeps while the pool works for it, so all the threads are workers. */
    private static <T> void measure(Supplier<ForkJoinTask<T>> root, T expected, double unitNs) {
        ForkJoinPool pool = new ForkJoinPool(THREADS);
        Sample sample = Sample.of(() -> {
            T result = pool.invoke(root.get());
            if (!result.equals(expected)) {
                throw new IllegalStateException("the result is " + result + ", not " + expected);
            }
        });
        sample.report(sample.stepNs() / unitNs);
    }

    private static void measureTree(double unitNs) {
        Recursions.Node root = Recursions.Node.build(1, SIZE);
        System.gc(); // or the collector would move the tree during the measurement
        measure(() -> new Recursions.TreeSum(root), ANSWER, unitNs);
    }

    public static void main(String[] args) {
        // Otherwise a pool would outlive a failure, or wait for ever for a failed thread's jobs.
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        String workload = System.getProperty("workload");
        switch (workload.split("-")[0]) {
            case "submit", "get" -> measureJobs();
            case "fib" -> measure(() -> new Recursions.Fib(SIZE), ANSWER, MILLISECOND);
            case "queens" -> measure(() -> Recursions.Queens.empty(SIZE), ANSWER, MILLISECOND);
            case "skynet" -> measure(() -> new Recursions.Skynet(0, SIZE), ANSWER, MILLISECOND);
            case "uts" -> measure(Uts::root, Uts.EXPECTED, MILLISECOND);
            case "tree" -> measureTree(workload.equals("tree-1e3") ? MICROSECOND : MILLISECOND);
            default -> throw new IllegalArgumentException("no workload " + workload);
        }
        System.exit(0);
    }
}
