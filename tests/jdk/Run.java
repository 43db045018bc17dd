import java.util.ArrayList;
import java.util.List;

/** The steps that were taken on the JDK, and what was seen after each. */
final class Run {
    final List<String> steps = new ArrayList<>();
    final List<String> seen = new ArrayList<>();
    private final JdkDriver driver;

    Run(JdkDriver driver) {
        this.driver = driver;
    }

    void take(String step) {
        steps.add(step);
        try {
            seen.add(driver.step(step));
        } catch (RuntimeException e) {
            throw new IllegalStateException("in the last of\n" + String.join("\n", steps), e);
        }
    }
}
