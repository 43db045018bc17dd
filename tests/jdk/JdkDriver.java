import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/** Takes one scenario's steps on a real ThreadPoolExecutor. skua_driver.c is its twin. */
final class JdkDriver implements AutoCloseable {
    private static final TimeUnit NS = TimeUnit.NANOSECONDS;
    private static final long QUIET_LIMIT_NS = TimeUnit.SECONDS.toNanos(30);
    private static final long YIELD_NS = 200_000;
    /** Stands for "never" in a join that nothing could end. */
    private static final long STUCK_NS = TimeUnit.MILLISECONDS.toNanos(50);

    final Map<String, Job> jobs = new TreeMap<>();
    Pool pool;
    boolean inUntimedInvokeAll;

    private final Set<Adaptation> adaptations;
    private final Policies policies = new Policies(this);
    private final List<String> started = Collections.synchronizedList(new ArrayList<>());
    /**
     * Keeps jobs from running until the step's call has returned. The JDK's thread count otherwise
     * depends on whether a quick job ends before execute() or setCorePoolSize() looks again.
     */
    private final ReentrantLock startingLine = new ReentrantLock();
    private volatile Thread stepper;
    private boolean hasSpares;

    JdkDriver(Set<Adaptation> adaptations) {
        this.adaptations = adaptations;
    }

    boolean adapts(Adaptation adaptation) {
        return adaptations.contains(adaptation);
    }

    /** Take a step, wait until the pool is quiet, and describe it. */
    String step(String text) {
        String[] words = text.split(" ");
        boolean needsJobsToRun = words[0].startsWith("invoke") || hasSpares;
        if (!needsJobsToRun)
            startingLine.lock();
        String verdict = verdictOf(words);
        if (!needsJobsToRun)
            startingLine.unlock();
        if (pool == null)
            return verdict;
        awaitQuiet();
        if (words[0].equals("core") || words[0].equals("resize"))
            Collections.sort(started); // several new workers start at once
        return verdict + " " + describe();
    }

    /** Called by each job as it starts. Returns whether it is running inside the step's call. */
    boolean noteStart(Job job) {
        boolean inline = Thread.currentThread() == stepper;
        if (!inline) {
            startingLine.lock();
            startingLine.unlock();
            pool.current.set(job);
        }
        started.add(job.name);
        return inline;
    }

    @Override
    public void close() {
        if (pool == null)
            return;
        pool.shutdownNow();
        jobs.values().forEach(Job::open);
        awaitQuiet();
    }

    private void awaitQuiet() {
        long start = System.nanoTime();
        while (!pool.isQuiet(this::countBlocked)) {
            long waited = System.nanoTime() - start;
            if (waited > QUIET_LIMIT_NS)
                throw new IllegalStateException("the JDK does not come to rest: " + describe());
            if (waited < YIELD_NS)
                Thread.yield();
            else
                LockSupport.parkNanos(YIELD_NS / 2);
        }
    }

    private long countBlocked() {
        return jobs.values().stream().filter(job -> job.isRunning() && !job.opened).count();
    }

    private String describe() {
        StringBuilder line = new StringBuilder("started=" + String.join("", started));
        started.clear();
        line.append(' ').append(pool.counters());
        for (Job job : jobs.values()) {
            line.append(' ').append(job.name).append('=').append(job.progress);
            if (job.future != null)
                line.append(' ').append(job.name).append(".future=").append(get(job.future, 0));
        }
        return line.toString();
    }

    private String verdictOf(String[] words) {
        stepper = Thread.currentThread();
        try {
            return call(words);
        } catch (IllegalArgumentException e) {
            return "invalid";
        } catch (RejectedExecutionException e) {
            return (e instanceof Policies.Handled ? "handled-" : "")
                + (pool.isShutdown() ? "shutdown" : "full");
        } catch (Job.Failure e) {
            return "threw";
        } catch (StackOverflowError e) {
            return "stack-overflow";
        } catch (InterruptedException e) {
            throw new IllegalStateException("a step was interrupted", e);
        } finally {
            stepper = null;
            inUntimedInvokeAll = false;
        }
    }

    private String call(String[] words) throws InterruptedException {
        String first = words.length > 1 ? words[1] : "";
        Job job = jobs.get(first);
        return switch (words[0]) {
            case "pool" -> ok(() -> create(words));
            case "execute" -> ok(() -> pool.execute(newJob(first, words[2])));
            case "submit" -> ok(() -> submit(newJob(first, words[2])));
            case "then" -> ok(() -> follow(job, newJob(words[2], words[3])));
            case "churn" -> String.valueOf(churn(Integer.parseInt(first)));
            case "open" -> ok(job::open);
            case "within" -> within(job, Arrays.copyOfRange(words, 2, words.length));
            case "cancel" -> String.valueOf(job.future.cancel(true));
            case "withdraw" -> String.valueOf(job.future.cancel(false));
            case "remove" -> String.valueOf(remove(job));
            case "forget" -> ok(job::forget);
            case "purge" -> ok(pool::purge);
            case "get" -> timedGet(job.future, nanos(words[2]));
            case "join" -> join(job.future);
            case "prestart" -> String.valueOf(prestart(first));
            case "core" -> ok(() -> pool.setCorePoolSize(Integer.parseInt(first)));
            case "max" -> ok(() -> pool.setMaximumPoolSize(Integer.parseInt(first)));
            case "resize" -> ok(() -> resize(Integer.parseInt(first), Integer.parseInt(words[2])));
            case "keep-alive" -> ok(() -> setKeepAlive(nanos(first), words.length > 2));
            case "policy" -> ok(() -> pool.setRejectedExecutionHandler(policies.named(first)));
            case "shutdown" -> ok(pool::shutdown);
            case "shutdown-now" -> String.valueOf(takenOut(pool.shutdownNow()).size());
            case "drain" -> drain();
            case "await" -> await(nanos(first));
            case "invoke-all" -> invokeAll(nanos(first), newJobs(words));
            case "invoke-any" -> invokeAny(newJobs(words));
            default -> throw new IllegalStateException("unknown step: " + words[0]);
        };
    }

    private String within(Job host, String[] words) {
        return host.perform(() -> verdictOf(words));
    }

    private static String ok(Runnable call) {
        call.run();
        return "ok";
    }

    private static long nanos(String word) {
        return word.equals("forever") ? Long.MAX_VALUE : Long.parseLong(word);
    }

    private void create(String[] words) {
        int core = Integer.parseInt(words[1]);
        hasSpares = words[2].equals("default");
        int max = hasSpares ? core : Integer.parseInt(words[2]);
        pool = new Pool(this, core, max, words[3], nanos(words[4]));
        pool.setRejectedExecutionHandler(policies.named(words[5]));
    }

    private Job newJob(String name, String kind) {
        Job job = new Job(this, name, kind);
        jobs.put(name, job);
        return job;
    }

    private List<Job> newJobs(String[] words) {
        List<Job> batch = new ArrayList<>();
        for (int i = 2; i < words.length; i += 2)
            batch.add(newJob(words[i], words[i + 1]));
        return batch;
    }

    private void submit(Job job) {
        job.future = (Job.Task) pool.submit((Callable<String>) job);
    }

    private void follow(Job leader, Job job) {
        job.future = job.new Task();
        job.leader = leader;
        leader.followUp = job;
    }

    /** Submit and cancel until that many jobs have been accepted, or one is refused. */
    private int churn(int count) {
        int accepted = 0;
        try {
            for (; accepted < count; accepted++)
                pool.submit((Callable<String>) new Job(this, "", "quick")).cancel(true);
            return accepted;
        } catch (RejectedExecutionException e) {
            return accepted;
        }
    }

    private boolean remove(Job job) {
        Runnable entry = job.future != null ? job.future : job;
        return pool.remove(entry) && !takenOut(List.of(entry)).isEmpty();
    }

    private List<Runnable> takenOut(List<Runnable> entries) {
        for (Runnable entry : entries)
            if (entry instanceof Job.Task task && adapts(Adaptation.REMOVED_JOBS_SETTLE))
                task.cancel(false);
        return entries;
    }

    private String drain() {
        List<Runnable> entries = new ArrayList<>();
        pool.shutdown();
        pool.getQueue().drainTo(entries);
        for (int i = 0; i < entries.size() && adapts(Adaptation.DRAIN_TAKES_FOLLOW_UPS); i++)
            if (Job.of(entries.get(i)).followUp != null)
                entries.add(Job.of(entries.get(i)).followUp.future);
        return takenOut(entries).stream().map(entry -> Job.of(entry).name)
            .collect(Collectors.joining("", "[", "]"));
    }

    private String get(Future<String> future, long timeoutNs) {
        if (timeoutNs == 0 && !future.isDone())
            return "pending";
        try {
            future.get(timeoutNs, NS);
            return "ok";
        } catch (ExecutionException e) {
            return "failed";
        } catch (CancellationException e) {
            return ((Job.Task) future).dropped ? "dropped" : "cancelled";
        } catch (TimeoutException e) {
            return "pending";
        } catch (InterruptedException e) {
            if (adapts(Adaptation.STOP_REQUESTS_STAY))
                Thread.currentThread().interrupt();
            return "stopped";
        }
    }

    private boolean isWaiterInside() {
        return pool.ownsCaller() && !Thread.currentThread().isInterrupted();
    }

    private String timedGet(Job.Task future, long timeoutNs) {
        if (hasSpares && isWaiterInside() && adapts(Adaptation.SPARE_RUNS_JOB)
            && pool.remove(future))
            pool.runOnSpare(future);
        return get(future, timeoutNs);
    }

    private void runChain(Job job) {
        if (job.leader != null)
            runChain(job.leader);
        if (pool.remove(job.future))
            pool.runHere(job.future);
    }

    private String join(Job.Task future) {
        if (!hasSpares && isWaiterInside() && adapts(Adaptation.WAITER_RUNS_JOB))
            runChain(future.job());
        return timedGet(future, STUCK_NS);
    }

    private int prestart(String count) {
        if (count.equals("all"))
            return pool.prestartAllCoreThreads();
        return pool.prestartCoreThread() ? 1 : 0;
    }

    private void resize(int core, int max) {
        if (max < pool.getCorePoolSize())
            pool.setCorePoolSize(core);
        pool.setMaximumPoolSize(max);
        pool.setCorePoolSize(core);
    }

    /** Java has a setter for each, so a scenario must not let only the second one fail. */
    private void setKeepAlive(long keepAliveNs, boolean coreTimeout) {
        if (!coreTimeout)
            pool.allowCoreThreadTimeOut(false);
        pool.setKeepAliveTime(keepAliveNs, NS);
        pool.allowCoreThreadTimeOut(coreTimeout);
    }

    private String await(long timeoutNs) throws InterruptedException {
        if (pool.ownsCaller() && adapts(Adaptation.SELF_AWAIT_IS_REFUSED))
            return "deadlock";
        return pool.awaitTermination(timeoutNs, NS) ? "ok" : "pending";
    }

    private String invokeAll(long timeoutNs, List<Job> batch) throws InterruptedException {
        inUntimedInvokeAll = timeoutNs == Long.MAX_VALUE;
        List<Future<String>> futures =
            inUntimedInvokeAll ? pool.invokeAll(batch) : pool.invokeAll(batch, timeoutNs, NS);
        return futures.stream().map(future -> get(future, 0))
            .collect(Collectors.joining(",", "[", "]"));
    }

    private String invokeAny(List<Job> batch) throws InterruptedException {
        try {
            return "ok:" + pool.invokeAny(batch);
        } catch (ExecutionException e) {
            return "failed:" + e.getCause().getMessage();
        }
    }
}
