import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;

/** The JDK's own rejection handlers, each behind the adaptations that concern it. */
final class Policies {
    /** What the custom handler throws, to show that it was called. */
    static final class Handled extends RejectedExecutionException {
        private static final long serialVersionUID = 1;
    }

    private static final RejectedExecutionHandler ABORT = new ThreadPoolExecutor.AbortPolicy();

    private final JdkDriver driver;

    Policies(JdkDriver driver) {
        this.driver = driver;
    }

    RejectedExecutionHandler named(String name) {
        return switch (name) {
            case "abort" -> unlessShutDown(this::abort);
            case "caller-runs" -> unlessShutDown(this::callerRuns);
            case "discard" -> unlessShutDown(this::discard);
            case "discard-oldest" -> unlessShutDown(this::discardOldest);
            case "custom" -> (entry, pool) -> {
                throw new Handled();
            };
            default -> throw new IllegalStateException("unknown policy: " + name);
        };
    }

    private RejectedExecutionHandler unlessShutDown(RejectedExecutionHandler policy) {
        return (entry, pool) -> {
            if (pool.isShutdown() && driver.adapts(Adaptation.SHUTDOWN_ALWAYS_REFUSES))
                ABORT.rejectedExecution(entry, pool);
            else
                policy.rejectedExecution(entry, pool);
        };
    }

    private void abort(Runnable entry, ThreadPoolExecutor pool) {
        if (driver.inUntimedInvokeAll && driver.pool.ownsCaller()
            && driver.adapts(Adaptation.BULK_CALLS_OUTLAST_A_FULL_POOL))
            driver.pool.runHere((Job.Task) entry);
        else
            ABORT.rejectedExecution(entry, pool);
    }

    private void callerRuns(Runnable entry, ThreadPoolExecutor pool) {
        try {
            new ThreadPoolExecutor.CallerRunsPolicy().rejectedExecution(entry, pool);
        } catch (Job.Failure failure) {
            if (!driver.adapts(Adaptation.CALLER_RUN_FAILURES_ARE_HANDLED))
                throw failure;
            driver.pool.unhandled.incrementAndGet();
        }
    }

    private void discard(Runnable entry, ThreadPoolExecutor pool) {
        new ThreadPoolExecutor.DiscardPolicy().rejectedExecution(entry, pool);
        noteDropped(entry);
    }

    private void discardOldest(Runnable entry, ThreadPoolExecutor pool) {
        if (driver.pool.handsOff() && driver.adapts(Adaptation.HAND_OFF_DROPS_NEWEST)) {
            discard(entry, pool);
            return;
        }
        noteDropped(pool.getQueue().peek());
        new ThreadPoolExecutor.DiscardOldestPolicy().rejectedExecution(entry, pool);
    }

    private void noteDropped(Runnable entry) {
        if (entry instanceof Job.Task task && driver.adapts(Adaptation.DROPPED_JOBS_SETTLE))
            task.drop();
    }
}
