import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/** skua_driver.c, which answers each step on its input with a line on its output. */
final class SkuaProcess {
    private final Process process;
    private final BufferedWriter input;
    private final BufferedReader output;

    SkuaProcess(String program) throws IOException {
        process = new ProcessBuilder(program).redirectError(Redirect.INHERIT).start();
        input = process.outputWriter();
        output = process.inputReader();
    }

    /** What was seen after each step. */
    List<String> run(List<String> steps) throws IOException {
        // A scenario fits in the pipe, so this does not wait for us to read.
        input.write(String.join("\n", steps) + "\nend\n");
        input.flush();
        List<String> seen = new ArrayList<>();
        for (String line; (line = output.readLine()) != null;) {
            if (line.equals("end"))
                return seen;
            seen.add(line);
        }
        throw new IOException("Skua's driver died after " + seen.size() + " steps of\n"
            + String.join("\n", steps));
    }

    boolean exitsCleanly() throws IOException, InterruptedException {
        input.close();
        return process.waitFor() == 0;
    }
}
