import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The JDK's two pools, set up for jobs. */
final class Pools {
    private Pools() {}

    /** A ThreadPoolExecutor whose producers wait while its queue is full. */
    static ExecutorService bounded(int threads, int capacity) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(threads, threads, 60, TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(capacity), Pools::waitForRoom);
        pool.prestartAllCoreThreads();
        return pool;
    }

    private static void waitForRoom(Runnable job, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(job);
        } catch (InterruptedException e) {
            throw new RejectedExecutionException(e);
        }
    }

    /** A ForkJoinPool in the mode that its documentation suggests for tasks that do not join. */
    static ExecutorService firstInFirstOut(int threads) {
        return new ForkJoinPool(
                threads, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
    }
}
