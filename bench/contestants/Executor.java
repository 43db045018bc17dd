import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/** The workloads of throughput.c on the JDK's ThreadPoolExecutor. jdk.c gives the arguments. */
public final class Executor {
    private static final long WARM_UP_NS = 700_000_000;
    private static final long MIN_BATCH_NS = 200_000_000;

    /** A thread that counts its jobs in the middle of an array, away from other cache lines. */
    private static final class Worker extends Thread {
        static final int JOBS = 16;
        static final int TICKET_SUM = 17;
        final AtomicLongArray tally = new AtomicLongArray(34);

        Worker(Runnable body) {
            super(body);
            setDaemon(true);
        }

        void add(int counter, long amount) {
            // release: pairs with the volatile read in completed().
            tally.setRelease(counter, tally.getPlain(counter) + amount);
        }
    }

    private final List<Worker> workers = new CopyOnWriteArrayList<>();
    private final ThreadPoolExecutor pool;
    private final int producers;
    private final int jobsEach;
    private final long jobNs;
    private final int batch;
    private long producerRuns;

    private Executor(int threads, int capacity, int producers, int jobs, long jobNs, int batch) {
        this.producers = producers;
        this.jobsEach = jobs / producers;
        this.jobNs = jobNs;
        this.batch = batch;
        pool = new ThreadPoolExecutor(threads, threads, 60, TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(capacity), this::newWorker, Executor::waitForRoom);
        pool.prestartAllCoreThreads();
    }

    private Thread newWorker(Runnable body) {
        Worker worker = new Worker(body);
        workers.add(worker);
        return worker;
    }

    private static void waitForRoom(Runnable job, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(job);
        } catch (InterruptedException e) {
            throw new RejectedExecutionException(e);
        }
    }

    private Runnable job(int ticket) {
        return () -> {
            if (jobNs != 0) {
                long start = System.nanoTime();
                while (System.nanoTime() - start < jobNs) {}
            }
            Worker worker = (Worker) Thread.currentThread();
            worker.add(Worker.TICKET_SUM, ticket);
            worker.add(Worker.JOBS, 1);
        };
    }

    private void executeJobs() {
        for (int ticket = 0; ticket < jobsEach; ticket++) {
            pool.execute(job(ticket));
        }
    }

    private void submitAndGet() {
        Future<?>[] futures = new Future<?>[batch];
        try {
            for (int ticket = 0; ticket < jobsEach; ) {
                int pending = 0;
                while (pending < batch && ticket < jobsEach) {
                    futures[pending++] = pool.submit(job(ticket++));
                }
                for (int i = 0; i < pending; i++) {
                    futures[i].get();
                }
            }
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    private long completed(int counter) {
        long sum = 0;
        for (Worker worker : workers) {
            sum += worker.tally.get(counter);
        }
        return sum;
    }

    private void runBurst() throws InterruptedException {
        Thread[] threads = new Thread[producers];
        for (int i = 0; i < producers; i++) {
            threads[i] = new Thread(batch == 0 ? this::executeJobs : this::submitAndGet);
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        producerRuns += producers;
        long jobs = producerRuns * jobsEach;
        while (completed(Worker.JOBS) < jobs) {
            LockSupport.parkNanos(50_000);
        }
        if (completed(Worker.JOBS) != jobs
                || completed(Worker.TICKET_SUM) != jobs * (jobsEach - 1) / 2) {
            throw new IllegalStateException(jobs + " jobs did not run once each");
        }
    }

    /** Runs at least one burst, and returns the number of jobs. */
    private long runFor(long durationNs) throws InterruptedException {
        long runsBefore = producerRuns;
        long start = System.nanoTime();
        do {
            runBurst();
        } while (System.nanoTime() - start < durationNs);
        return (producerRuns - runsBefore) * jobsEach;
    }

    private static long cpuNs() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    public static void main(String[] args) throws InterruptedException {
        Executor executor = new Executor(Integer.parseInt(args[0]), Integer.parseInt(args[1]),
                Integer.parseInt(args[2]), Integer.parseInt(args[3]), Long.parseLong(args[4]),
                Integer.parseInt(args[5]));
        boolean quick = Boolean.parseBoolean(args[6]);
        if (!quick) {
            executor.runFor(WARM_UP_NS);
        }
        long cpuStart = cpuNs();
        long start = System.nanoTime();
        long jobs = executor.runFor(quick ? 0 : MIN_BATCH_NS);
        long wallNs = System.nanoTime() - start;
        long cpuNs = cpuNs() - cpuStart;
        System.out.println(1e3 * jobs / wallNs + " " + wallNs + " " + cpuNs);
    }
}
