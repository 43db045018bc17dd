import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/** A ThreadPoolExecutor that counts its hooks, and can tell when it has come to rest. */
final class Pool extends ThreadPoolExecutor {
    /** Counts the jobs on their way to a worker, which nothing else shows. */
    private static final class HandOff extends SynchronousQueue<Runnable> {
        private static final long serialVersionUID = 1;
        private final AtomicInteger inTransit = new AtomicInteger();

        @Override
        public boolean offer(Runnable entry) {
            boolean taken = super.offer(entry);
            inTransit.addAndGet(taken ? 1 : 0);
            return taken;
        }

        @Override
        public Runnable take() throws InterruptedException {
            return arrived(super.take());
        }

        @Override
        public Runnable poll(long timeout, TimeUnit unit) throws InterruptedException {
            return arrived(super.poll(timeout, unit));
        }

        private Runnable arrived(Runnable entry) {
            inTransit.addAndGet(entry == null ? 0 : -1);
            return entry;
        }
    }

    final AtomicInteger unhandled = new AtomicInteger();
    /** The job whose body this worker has last begun. */
    final ThreadLocal<Job> current = new ThreadLocal<>();

    private final AtomicInteger before = new AtomicInteger();
    private final AtomicInteger after = new AtomicInteger();
    private final AtomicInteger afterFailed = new AtomicInteger();
    private final AtomicInteger terminations = new AtomicInteger();
    private final AtomicInteger runByWaiters = new AtomicInteger();
    private volatile int peakWithSpare;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final JdkDriver driver;

    Pool(JdkDriver driver, int core, int max, String queue, long keepAliveNs) {
        super(core, max, keepAliveNs, TimeUnit.NANOSECONDS, queueOf(queue));
        this.driver = driver;
        setThreadFactory(this::newThread);
    }

    private static BlockingQueue<Runnable> queueOf(String kind) {
        return switch (kind) {
            case "unbounded" -> new LinkedBlockingQueue<>();
            case "hand-off" -> new HandOff();
            default -> new ArrayBlockingQueue<>(Integer.parseInt(kind));
        };
    }

    private Thread newThread(Runnable worker) {
        Thread thread = new Thread(worker);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((dying, failure) -> unhandled.incrementAndGet());
        threads.add(thread);
        return thread;
    }

    boolean handsOff() {
        return getQueue() instanceof HandOff;
    }

    boolean ownsCaller() {
        return threads.contains(Thread.currentThread());
    }

    @Override
    @SuppressWarnings("unchecked") // the bulk calls are only ever given jobs
    protected <T> RunnableFuture<T> newTaskFor(Callable<T> job) {
        return (RunnableFuture<T>) ((Job) job).new Task();
    }

    @Override
    protected void beforeExecute(Thread worker, Runnable entry) {
        current.remove();
        before.incrementAndGet();
    }

    @Override
    protected void afterExecute(Runnable entry, Throwable failure) {
        countAfter(current.get(), failure != null);
    }

    private void countAfter(Job job, boolean threw) {
        after.incrementAndGet();
        boolean failed = job != null && job.fails();
        if (threw || failed && driver.adapts(Adaptation.AFTER_HOOK_SEES_FAILURES))
            afterFailed.incrementAndGet();
        if (failed && job.forgotten && driver.adapts(Adaptation.UNREAD_FAILURES_ARE_HANDLED))
            unhandled.incrementAndGet();
    }

    @Override
    protected void terminated() {
        terminations.incrementAndGet();
    }

    /** Run a job on this thread, as a worker would have. */
    void runHere(Job.Task task) {
        before.incrementAndGet();
        task.run();
        countAfter(task.job(), false);
        runByWaiters.incrementAndGet();
    }

    /** Run a job on one thread more, and wait for it. */
    void runOnSpare(Job.Task task) {
        peakWithSpare = getPoolSize() + 1;
        CompletableFuture.runAsync(() -> runHere(task), work -> new Thread(work).start()).join();
    }

    String counters() {
        String state = isTerminated() ? "terminated" : isShutdown() ? "shut-down" : "running";
        return "state=" + state + " core=" + getCorePoolSize() + " max=" + getMaximumPoolSize()
            + " threads=" + getPoolSize() + " peak=" + Math.max(getLargestPoolSize(), peakWithSpare)
            + " active=" + getActiveCount() + " queued=" + getQueue().size()
            + " completed=" + (getCompletedTaskCount() + runByWaiters.get())
            + " tasks=" + (getTaskCount() + runByWaiters.get())
            + " before=" + before + " after=" + after + " after-failed=" + afterFailed
            + " unhandled=" + unhandled + " terminations=" + terminations;
    }

    /** Whether nothing will happen before the next step, given how many jobs are blocked. */
    boolean isQuiet(LongSupplier blocked) {
        // The looks are not one snapshot, so the threads are examined between two that agree.
        int made = threads.size();
        String counters = counters();
        return hasNothingToDo(blocked.getAsLong()) && threads.stream().allMatch(Pool::isAtRest)
            && hasNothingToDo(blocked.getAsLong()) && counters.equals(counters())
            && made == threads.size();
    }

    private boolean hasNothingToDo(long blocked) {
        if (getActiveCount() != blocked)
            return false;
        if (getQueue() instanceof HandOff handOff && handOff.inTransit.get() != 0)
            return false;
        int size = getPoolSize();
        if (size == 0 && isShutdown())
            return isTerminated();
        return size == blocked || getQueue().isEmpty() && size <= threadsThatMayIdle();
    }

    private int threadsThatMayIdle() {
        if (isShutdown())
            return 0;
        if (getKeepAliveTime(TimeUnit.NANOSECONDS) == Long.MAX_VALUE)
            return getMaximumPoolSize();
        return allowsCoreThreadTimeOut() ? 0 : getCorePoolSize();
    }

    /** Gone, or parked at a gate or on the queue with no interrupt on its way. */
    private static boolean isAtRest(Thread thread) {
        boolean interrupted = thread.isInterrupted();
        Thread.State state = thread.getState();
        Object blocker = LockSupport.getBlocker(thread);
        boolean parked = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
        return state == Thread.State.TERMINATED || parked && !interrupted && blocker != null
            && blocker.getClass().getNestHost() != ReentrantLock.class;
    }
}
