package io.lowwater.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.LowwaterException;
import io.lowwater.cli.flink.FlinkRest;
import io.lowwater.cli.support.Executables;
import io.lowwater.config.SettingsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;

/** The user's installation of Flink: its {@code flink} command and its configuration, with the user's options. */
final class FlinkClient {
    private static final Pattern VERSION = Pattern.compile("^Version: (\\d+\\.\\d+)", Pattern.MULTILINE);

    private final Path command;
    private final Map<String, String> options;
    private final List<URL> classPath;
    private final Path jar;
    private final Map<String, String> variables = new HashMap<>();

    private @Nullable String version;

    /**
     * Finds Flink through {@code FLINK_HOME}, or else on the {@code PATH}.
     *
     * @param options the options that the user gave with {@code -D}
     * @param classPath further jars for the job's class loader
     * @param jar the jar to submit
     */
    FlinkClient(Map<String, String> options, List<URL> classPath, Path jar) {
        String home = System.getenv().getOrDefault("FLINK_HOME", "");
        Optional<Path> found =
                home.isEmpty() ? Executables.onPath("flink") : Optional.of(Path.of(home, "bin", "flink"));
        command = found.filter(Files::isExecutable)
                .orElseThrow(() -> new LowwaterException(
                        "cannot find " + (home.isEmpty() ? "flink" : home + "/bin/flink") + "; set FLINK_HOME"));
        this.options = options;
        this.classPath = classPath;
        this.jar = jar;
        // A client ends before the optimizing compiler pays for itself.
        variables.put("JVM_ARGS", "-XX:TieredStopAtLevel=1 " + System.getenv().getOrDefault("JVM_ARGS", ""));
    }

    /** Lets Flink's commands find Hadoop's classes, which they need for YARN. */
    void useHadoop(String hadoopClassPath) {
        variables.put("HADOOP_CLASSPATH", hadoopClassPath);
    }

    /** The configuration that {@code flink} would use with the user's options. */
    Configuration configuration() {
        String named = System.getenv().getOrDefault("FLINK_CONF_DIR", "");
        return FlinkRest.loadConfiguration(named.isEmpty() ? bin().resolveSibling("conf") : Path.of(named), options);
    }

    /** The minor release of the client, such as {@code 2.2}. */
    synchronized String version() {
        if (version == null) {
            Matcher said = VERSION.matcher(Program.run(List.of(command.toString(), "--version"), variables)
                    .orFail("cannot run " + command));
            version = said.find() ? said.group(1) : "of no known version";
        }
        return version;
    }

    /** Refuses a jar that was built for another Flink than the client. */
    void checkJar() {
        checkJar(version(), "this is");
    }

    /** Refuses a jar that was built for another Flink. The subject, such as "the cluster runs", says where that one is. */
    void checkJar(String flinkVersion, String subject) {
        String built = builtFor();
        String cure =
                switch (flinkVersion) {
                    case "1.20" -> "build it with: mvn package -DskipTests -Pflink-1.20";
                    case "2.2" -> "build it with: mvn package -DskipTests";
                    default -> "install Flink 1.20 or 2.2";
                };
        if (!built.equals(flinkVersion)) {
            throw new LowwaterException(
                    "the jar is for Flink " + built + ", but " + subject + " Flink " + flinkVersion + "; " + cure);
        }
    }

    /**
     * Submits the jar.
     *
     * @param action {@code run} or {@code run-application}, with its options, which the user's may override
     */
    void submit(List<String> action, Submission submission) {
        List<String> line = new ArrayList<>(List.of(command.toString()));
        line.addAll(action);
        line.addAll(asFlags(options));
        line.addAll(asFlags(submission.options()));
        classPath.forEach(url -> line.addAll(List.of("--classpath", url.toString())));
        submission.from().ifPresent(path -> line.addAll(List.of("--fromSavepoint", path)));
        line.add(jar.toString());
        line.addAll(submission.arguments());
        Program.run(line, variables).orFail("cannot submit " + submission.jobName());
    }

    /** Runs {@code yarn-session.sh} with these arguments, and then the user's options. */
    Program yarnSession(List<String> arguments) {
        List<String> line =
                new ArrayList<>(List.of(bin().resolve("yarn-session.sh").toString()));
        line.addAll(arguments);
        line.addAll(asFlags(options));
        return Program.run(line, variables);
    }

    /** Does the work with the further jars on this thread's class path, where Kafka looks for a login module. */
    <T> T withClassPath(Supplier<T> work) {
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        try (URLClassLoader loader = new URLClassLoader(classPath.toArray(URL[]::new), own)) {
            thread.setContextClassLoader(loader);
            return work.get();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            thread.setContextClassLoader(own);
        }
    }

    /** {@code 2.2} for {@code 2.2.0}, and {@code 1.20} for a vendor's {@code 1.20.0-amzn-1}. */
    static String minorRelease(String version) {
        return version.strip().replaceFirst("^(\\d+\\.\\d+).*", "$1");
    }

    private String builtFor() {
        if (!Files.isRegularFile(jar)) {
            throw new LowwaterException("there is no " + jar + "; build it with: mvn package -DskipTests");
        }
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            ZipEntry entry = zip.getEntry("io/lowwater/flink-version");
            if (entry == null) {
                throw new SettingsException(jar + " is no Lowwater jar");
            }
            return minorRelease(new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new SettingsException(jar + " is no Lowwater jar: " + e.getMessage());
        }
    }

    private Path bin() {
        try {
            return command.toRealPath().resolveSibling(".").normalize();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> asFlags(Map<String, String> options) {
        return options.entrySet().stream()
                .map(option -> "-D" + option.getKey() + "=" + option.getValue())
                .toList();
    }
}
