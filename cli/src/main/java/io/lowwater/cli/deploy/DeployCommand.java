package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that {@code jobs} and {@code yarn-jobs} share. */
abstract class DeployCommand extends Subcommand {
    private static final String CLASS_PATH_OPTION = "pipeline.classpaths";

    @Parameters(index = "1..*", paramLabel = "JOB", description = "sensors, orders or reconcile (default: all three).")
    private List<Job> jobs = List.of(Job.values());

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description =
                    "Where checkpoints and savepoints go: a path that all nodes share, or a URI such as hdfs:///lowwater.")
    private @Nullable String state;

    @Option(names = "--jar", paramLabel = "FILE", description = "The jar to submit (default: this installation's).")
    private @Nullable Path jar;

    @Option(names = "--fresh", description = "Starts without saved state, from the progress that PostgreSQL holds.")
    private boolean fresh;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description =
                    "How long a job may take to reach its first checkpoint, or to stop (default: ${DEFAULT-VALUE}).")
    private int timeout = 600;

    @Option(
            names = {"-C", "--classpath"},
            paramLabel = "URL",
            description =
                    "A jar for the jobs' class loader, such as a Kafka login module. It must be at this path on every node. May be repeated.")
    private List<String> classPath = new ArrayList<>();

    @Option(
            names = "-D",
            paramLabel = "KEY=VALUE",
            mapFallbackValue = "true",
            description = "An option for Flink, such as -Dparallelism.default=4.")
    private Map<String, String> flinkOptions = new LinkedHashMap<>();

    /** Finds Flink, and gives it these options beside the user's. */
    final FlinkClient flink(Map<String, String> more) {
        Map<String, String> all = new LinkedHashMap<>(more);
        all.putAll(flinkOptions);
        List<String> jars = new ArrayList<>(classPath);
        // Flink's client overwrites this option with what -C gives, so it has to become -C.
        Optional.ofNullable(all.remove(CLASS_PATH_OPTION)).ifPresent(list -> jars.addAll(List.of(list.split(";"))));
        return new FlinkClient(all, jars.stream().map(DeployCommand::url).toList(), jar != null ? jar : ownJar());
    }

    /** The settings file that the user named, by option or by variable. */
    final Optional<Path> settingsFile() {
        Path named = spec().findOption("--config").getValue();
        return Optional.ofNullable(named).or(() -> Optional.ofNullable(System.getenv("LOWWATER_CONFIG"))
                .filter(file -> !file.isEmpty())
                .map(Path::of));
    }

    /**
     * What the user asked for.
     *
     * @param settingsFile the settings file, at the path where the job will find it
     */
    final Request request(String script, Settings settings, Optional<Path> settingsFile) {
        require(timeout > 0, "--timeout takes a number of seconds from 1 up");
        List<String> arguments = new ArrayList<>();
        settingsFile.ifPresent(file -> arguments.addAll(List.of("--config", file.toString())));
        spec().findOption("--set")
                .originalStringValues()
                .forEach(setting -> arguments.addAll(List.of("--set", setting)));
        return new Request(
                settings,
                jobs.stream().distinct().toList(),
                arguments,
                state == null ? null : new StateFolder(state),
                fresh,
                Duration.ofSeconds(timeout),
                script,
                givenOptions());
    }

    /** The options of this command line, quoted for a shell. They leave out {@code --fresh}, which suits only some advice, and secrets. */
    private String givenOptions() {
        StringBuilder line = new StringBuilder();
        for (OptionSpec option : spec().options()) {
            String name = option.shortestName();
            for (String value : name.equals("--fresh") ? List.<String>of() : option.originalStringValues()) {
                String shown = value.replaceFirst("(?is)((password|secret|jaas|token)[^=]*=).*", "$1...");
                line.append(' ')
                        .append(name)
                        .append(name.equals("-D") ? "" : " ")
                        .append(Text.shellWord(shown));
            }
        }
        return line.toString();
    }

    /** The jobs' jar: under {@code jobs/target} in a checkout, and under {@code jobs} in the package. */
    private static Path ownJar() {
        Path home = Path.of(System.getProperty("lowwater.home", ""));
        return home.resolve(Files.exists(home.resolve("pom.xml")) ? "jobs/target" : "jobs")
                .resolve("lowwater-jobs.jar");
    }

    private static URL url(String text) {
        try {
            URI uri = text.matches("[a-z][a-z0-9+.-]*:.*")
                    ? URI.create(text)
                    : Path.of(text).toAbsolutePath().toUri();
            require(
                    !uri.getScheme().equals("file") || Files.exists(Path.of(uri)),
                    "-C names " + text + ", which does not exist");
            return uri.toURL();
        } catch (IllegalArgumentException | MalformedURLException e) {
            throw new SettingsException(
                    "-C is '" + text + "'; expected a path, or a URL such as file:///opt/login.jar");
        }
    }
}
