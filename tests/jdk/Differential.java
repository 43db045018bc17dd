import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * Runs scenarios on the JDK and on Skua, and compares all that is seen after each step.
 *
 * <p>Arguments: Skua's driver, rules.txt, differences.txt. Prints the Test Anything Protocol.
 */
public final class Differential {
    private static final Set<Adaptation> ALL = EnumSet.allOf(Adaptation.class);
    private static final Set<Adaptation> NONE = EnumSet.noneOf(Adaptation.class);

    private final SkuaProcess skua;
    private int checks;
    private int failures;

    private Differential(SkuaProcess skua) {
        this.skua = skua;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Differential test = new Differential(new SkuaProcess(args[0]));
        for (Scenario rule : Scenario.readAll(Path.of(args[1])))
            test.checkRule(rule);
        test.checkDifferences(Scenario.readAll(Path.of(args[2])));
        test.checkRandom("1".equals(System.getenv("SKUA_TEST_LONG")) ? 50_000 : 2_000);
        test.report("Skua's driver exits cleanly", test.skua.exitsCleanly());
        System.out.println("1.." + test.checks);
        System.exit(test.failures == 0 ? 0 : 1);
    }

    /** The two agree in everything, and show what the scenario expects. */
    private void checkRule(Scenario rule) throws IOException {
        List<String> seen = skua.run(rule.steps());
        report(rule.title(), agree(rule.runOnJdk(ALL), seen) && holds(rule.steps(), step -> {
            String missing = without(rule.expectations().get(step), seen.get(step));
            return missing.isEmpty() ? null : "expected " + missing + "\n  in " + seen.get(step);
        }));
    }

    /** The raw JDK differs just as the scenario says, and the named adaptation closes the gap. */
    private void checkDifferences(List<Scenario> differences) throws IOException {
        Set<Adaptation> untested = EnumSet.copyOf(ALL);
        for (Scenario scenario : differences) {
            List<Adaptation> named = Stream.of(scenario.title().split(":")[0].split(" "))
                .map(Adaptation::valueOf).toList();
            List<String> seen = skua.run(scenario.steps());
            Run raw = scenario.runOnJdk(NONE);
            if (!raw.seen.equals(seen))
                untested.remove(named.get(0));
            boolean asStated = holds(raw.steps, step -> {
                String found = contrast(raw.seen.get(step), seen.get(step));
                String stated = scenario.expectations().get(step);
                return found.equals(stated) ? null : "expected " + stated + "\n  found    " + found;
            });
            Run adapted = scenario.runOnJdk(Set.copyOf(named));
            report(scenario.title(), asStated && agree(adapted, seen));
        }
        untested.forEach(adaptation -> System.err.println("no difference shown for " + adaptation));
        report("every adaptation is needed", untested.isEmpty());
    }

    private void checkRandom(int count) throws IOException {
        String given = System.getenv("SKUA_TEST_SEED");
        long first = given != null ? Long.parseLong(given) : new Random().nextInt(1 << 30);
        System.err.println("random scenarios: SKUA_TEST_SEED=" + first);
        boolean agreed = true;
        for (long seed = first; agreed && seed < first + count; seed++) {
            agreed = false;
            try (JdkDriver driver = new JdkDriver(ALL)) {
                Run run = new Generator(seed, driver).run();
                agreed = agree(run, skua.run(run.steps));
            } finally {
                if (!agreed)
                    System.err.println("to begin with this scenario: SKUA_TEST_SEED=" + seed);
            }
        }
        report(count + " random scenarios", agreed);
    }

    private static boolean agree(Run jdk, List<String> skuaSaw) {
        return holds(jdk.steps, step -> {
            String jdkSaw = jdk.seen.get(step);
            return jdkSaw.equals(skuaSaw.get(step)) ? null
                : contrast(jdkSaw, skuaSaw.get(step)) + "\n  the JDK: " + jdkSaw;
        });
    }

    /** Whether no step has a fault. Otherwise prints the scenario up to the first. */
    private static boolean holds(List<String> steps, IntFunction<String> faultOf) {
        for (int step = 0; step < steps.size(); step++) {
            String fault = faultOf.apply(step);
            if (fault != null) {
                System.err.println(String.join("\n", steps.subList(0, step + 1)) + "\n  " + fault);
                return false;
            }
        }
        return true;
    }

    /** The words that only one of the two lines has, or nothing if they are the same. */
    private static String contrast(String jdk, String skua) {
        if (jdk.equals(skua))
            return "";
        return "jdk: " + without(jdk, skua) + " | skua: " + without(skua, jdk);
    }

    private static String without(String words, String others) {
        List<String> left = new ArrayList<>(List.of(words.split(" ")));
        left.removeAll(List.of(others.split(" ")));
        return String.join(" ", left);
    }

    private void report(String name, boolean passed) {
        failures += passed ? 0 : 1;
        System.out.println((passed ? "ok " : "not ok ") + ++checks + " - " + name);
    }
}
