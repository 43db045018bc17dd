import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A written scenario: a line "== title", then a line "step" or "step => expectation" for each. */
record Scenario(String title, List<String> steps, List<String> expectations) {
    static List<Scenario> readAll(Path file) throws IOException {
        List<Scenario> all = new ArrayList<>();
        for (String line : Files.readAllLines(file)) {
            if (line.startsWith("== ")) {
                all.add(new Scenario(line.substring(3), new ArrayList<>(), new ArrayList<>()));
            } else if (!line.isBlank() && !line.startsWith("#")) {
                String[] parts = line.split("=>", 2);
                Scenario last = all.get(all.size() - 1);
                last.steps.add(parts[0].strip());
                last.expectations.add(parts.length > 1 ? parts[1].strip() : "");
            }
        }
        if (all.isEmpty())
            throw new IOException("no scenario in " + file);
        return all;
    }

    Run runOnJdk(Set<Adaptation> adaptations) {
        try (JdkDriver driver = new JdkDriver(adaptations)) {
            Run run = new Run(driver);
            steps.forEach(run::take);
            return run;
        }
    }
}
