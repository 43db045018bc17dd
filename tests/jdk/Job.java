import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** A scenario's job on the JDK. job.c is its twin. */
final class Job implements Runnable, Callable<String> {
    /** What a failing job throws. Its message is the job's name. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failure(String job) {
            super(job, null, false, false);
        }
    }

    /** What submit() would wrap the job in, with a cancel() that can be adapted. */
    final class Task extends FutureTask<String> {
        boolean dropped;

        Task() {
            super(Job.this);
        }

        Job job() {
            return Job.this;
        }

        void drop() {
            dropped = super.cancel(false);
        }

        /** As CompletableFuture.thenRunAsync() does. */
        @Override
        protected void set(String result) {
            super.set(result);
            if (followUp != null)
                driver.pool.execute(followUp.future);
        }

        @Override
        public boolean cancel(boolean interrupt) {
            if (isRunning() && driver.adapts(Adaptation.RUNNING_JOBS_REPORT)) {
                if (interrupt)
                    thread.interrupt();
                return false;
            }
            boolean cancelled = super.cancel(interrupt);
            if (cancelled && driver.adapts(Adaptation.CANCEL_FREES_ROOM))
                driver.pool.remove(this);
            return cancelled;
        }
    }

    final String name;
    final String kind;
    Task future;
    Job leader;
    volatile Job followUp;
    volatile boolean forgotten;
    volatile String progress = "unstarted";
    volatile boolean opened;

    private final JdkDriver driver;
    private final Semaphore gate = new Semaphore(0);
    private volatile Thread thread;
    private volatile Runnable action;

    Job(JdkDriver driver, String name, String kind) {
        this.driver = driver;
        this.name = name;
        this.kind = kind;
    }

    static Job of(Runnable entry) {
        return entry instanceof Task task ? task.job() : (Job) entry;
    }

    boolean isRunning() {
        return progress.equals("running");
    }

    boolean isGated() {
        return kind.startsWith("gated");
    }

    boolean fails() {
        return kind.endsWith("failing");
    }

    void forget() {
        future = null;
        forgotten = true;
    }

    void open() {
        opened = true;
        gate.release();
    }

    /** Have this job, which is waiting at its gate, take a step. */
    String perform(Supplier<String> step) {
        CompletableFuture<String> verdict = new CompletableFuture<>();
        verdict.completeAsync(step, work -> action = work);
        gate.release();
        return verdict.join();
    }

    @Override
    public String call() {
        run();
        return name;
    }

    @Override
    public void run() {
        if (driver.noteStart(this)) {
            progress = "inline";
        } else {
            thread = Thread.currentThread();
            progress = "running";
            progress = block() ? "stopped" : "ran";
        }
        if (fails())
            throw new Failure(name);
    }

    /** Returns whether the job was interrupted. */
    private boolean block() {
        if (kind.equals("sleeper")) {
            try {
                gate.acquire();
            } catch (InterruptedException e) {
                return true;
            }
        }
        while (isGated()) {
            gate.acquireUninterruptibly();
            if (opened)
                break;
            action.run();
        }
        return Thread.currentThread().isInterrupted();
    }
}
