/** The timing of a step that was run {@code steps} times, after the JIT had warmed up on it. */
record Sample(long steps, long wallNs, long cpuNs) {
    private static final long WARM_UP_NS = 600_000_000;
    private static final long MIN_BATCH_NS = 200_000_000;

    interface Step {
        void run() throws InterruptedException;
    }

    static Sample of(Step step) {
        if (Boolean.getBoolean("quick")) {
            return repeat(step, 0);
        }
        repeat(step, WARM_UP_NS);
        return repeat(step, MIN_BATCH_NS);
    }

    /** Runs the step at least once. */
    private static Sample repeat(Step step, long durationNs) {
        long cpuStart = processCpuNs();
        long start = System.nanoTime();
        long steps = 0;
        try {
            do {
                step.run();
                steps++;
            } while (System.nanoTime() - start < durationNs);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return new Sample(steps, System.nanoTime() - start, processCpuNs() - cpuStart);
    }

    private static long processCpuNs() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    double stepNs() {
        return (double) wallNs / steps;
    }

    void report(double value) {
        System.out.println(value + " " + wallNs + " " + cpuNs);
    }
}
