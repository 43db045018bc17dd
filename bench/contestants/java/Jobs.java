import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/** The bursts of throughput.c, on any pool. */
final class Jobs {
    private static final int PRODUCERS = Integer.getInteger("jobs.producers");
    private static final long JOB_NS = Long.getLong("jobs.ns");
    private static final int BATCH = Integer.getInteger("jobs.batch");

    // Each thread counts in the middle of an array of its own, away from other cache lines.
    private static final int TALLY_LENGTH = 34;
    private static final int JOBS = 16;
    private static final int TICKET_SUM = 17;
    private static final List<AtomicLongArray> TALLIES = new CopyOnWriteArrayList<>();
    private static final ThreadLocal<AtomicLongArray> OWN_TALLY =
            ThreadLocal.withInitial(Jobs::newTally);

    private final ExecutorService pool;
    private final int jobsEach;
    private long submitted;

    Jobs(ExecutorService pool, int jobsInBurst) {
        this.pool = pool;
        jobsEach = jobsInBurst / PRODUCERS;
    }

    private static AtomicLongArray newTally() {
        AtomicLongArray tally = new AtomicLongArray(TALLY_LENGTH);
        TALLIES.add(tally);
        return tally;
    }

    private static void add(AtomicLongArray tally, int counter, long amount) {
        // release: pairs with the volatile read in completed().
        tally.setRelease(counter, tally.getPlain(counter) + amount);
    }

    private static long completed(int counter) {
        long sum = 0;
        for (AtomicLongArray tally : TALLIES) {
            sum += tally.get(counter);
        }
        return sum;
    }

    private static Runnable job(int ticket) {
        return () -> {
            if (JOB_NS != 0) {
                long start = System.nanoTime();
                while (System.nanoTime() - start < JOB_NS) {}
            }
            AtomicLongArray tally = OWN_TALLY.get();
            add(tally, TICKET_SUM, ticket);
            add(tally, JOBS, 1);
        };
    }

    private void executeJobs() {
        for (int ticket = 0; ticket < jobsEach; ticket++) {
            pool.execute(job(ticket));
        }
    }

    private void submitAndGet() {
        Future<?>[] futures = new Future<?>[BATCH];
        try {
            for (int ticket = 0; ticket < jobsEach; ) {
                int pending = 0;
                while (pending < BATCH && ticket < jobsEach) {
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

    void runBurst() throws InterruptedException {
        Thread[] threads = new Thread[PRODUCERS];
        for (int i = 0; i < PRODUCERS; i++) {
            threads[i] = new Thread(BATCH == 0 ? this::executeJobs : this::submitAndGet);
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        submitted += (long) PRODUCERS * jobsEach;
        while (completed(JOBS) < submitted) {
            LockSupport.parkNanos(50_000);
        }
        if (completed(JOBS) != submitted
                || completed(TICKET_SUM) != submitted * (jobsEach - 1) / 2) {
            throw new IllegalStateException(submitted + " jobs did not run once each");
        }
    }
}
