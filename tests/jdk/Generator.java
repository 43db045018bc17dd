import java.util.List;
import java.util.Random;
import java.util.function.Predicate;

/** Makes up a scenario one step at a time, from the state in which the JDK has come to rest. */
final class Generator {
    private static final String NAMES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    private static final String BRIEF_NS = "100000";

    private final Random random;
    private final JdkDriver driver;

    Generator(long seed, JdkDriver driver) {
        this.random = new Random(seed);
        this.driver = driver;
    }

    Run run() {
        Run run = new Run(driver);
        int core = random.nextInt(4);
        run.take("pool " + core + " " + Math.max(1, core + random.nextInt(3)) + " "
            + pick("hand-off", "1", "1", "2", "3", "5", "unbounded") + " "
            + pick("0", "forever", "forever") + " " + policy());
        int length = 8 + random.nextInt(NAMES.length() - 8);
        for (int i = 0; i < length && !driver.pool.isTerminated(); i++)
            run.take(step(i > length / 2));

        run.take(pick("shutdown", "shutdown", "shutdown-now", "drain"));
        for (Job job; (job = anyJob(Job::isRunning)) != null;)
            run.take(end(job));
        run.take("await 0");
        return run;
    }

    private String end(Job job) {
        if (job.isGated())
            return "open " + job.name;
        return job.future != null ? "cancel " + job.name : "shutdown-now";
    }

    private String step(boolean mayShutDown) {
        String step = null;
        while (step == null) {
            int roll = random.nextInt(100);
            if (roll < 48)
                step = submission();
            else if (roll < 62)
                step = about("open ", anyJob(job -> job.isRunning() && job.isGated()));
            else if (roll < 74)
                step = removal();
            else if (roll < 80)
                step = nested();
            else if (roll < 95)
                step = setting();
            else if (mayShutDown)
                step = pick("shutdown", "shutdown", "shutdown-now", "drain", "await 0");
        }
        return step;
    }

    private String submission() {
        return pick("execute ", "submit ", "submit ") + NAMES.charAt(driver.jobs.size()) + " "
            + pick("gated", "gated", "gated", "gated-failing", "sleeper", "quick", "failing");
    }

    private String removal() {
        boolean onlyLive = random.nextInt(4) > 0;
        Job job = anyJob(each -> !onlyLive || each.isRunning() || isQueued(each));
        if (job == null || job.future == null)
            return about("remove ", job);
        if (random.nextInt(5) == 0)
            return job.future.isDone() ? "purge" : pick("purge", "forget " + job.name);
        return pick("cancel ", "withdraw ", "remove ") + job.name;
    }

    private String nested() {
        Job host = anyJob(job -> job.isRunning() && job.isGated());
        String step = switch (random.nextInt(6)) {
            case 0 -> "await 0";
            case 1, 2 -> about("join ", anyJob(job -> job.future != null && isQueued(job)));
            default -> submission();
        };
        return host == null || step == null ? null : "within " + host.name + " " + step;
    }

    private String setting() {
        int core = random.nextInt(5);
        return switch (random.nextInt(7)) {
            case 0, 1 -> "core " + core;
            case 2 -> "max " + random.nextInt(6);
            case 3 -> "resize " + core + " " + Math.max(1, core + random.nextInt(2));
            case 4 -> "policy " + policy();
            case 5 -> "keep-alive "
                + pick("0", "forever", BRIEF_NS, "forever core-too", BRIEF_NS + " core-too");
            // How many threads fill a pool is a race if they may expire meanwhile.
            default -> driver.pool.allowsCoreThreadTimeOut() ? "prestart 1"
                : pick("prestart 1", "prestart all");
        };
    }

    private String policy() {
        return pick("abort", "caller-runs", "discard", "discard-oldest", "custom");
    }

    private boolean isQueued(Job job) {
        return driver.pool.getQueue().contains(job.future != null ? job.future : job);
    }

    private Job anyJob(Predicate<Job> wanted) {
        List<Job> jobs = driver.jobs.values().stream().filter(wanted).toList();
        return jobs.isEmpty() ? null : jobs.get(random.nextInt(jobs.size()));
    }

    private static String about(String verb, Job job) {
        return job == null ? null : verb + job.name;
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
