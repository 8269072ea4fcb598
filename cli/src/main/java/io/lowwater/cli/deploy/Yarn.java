package io.lowwater.cli.deploy;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Executables;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** YARN, through Hadoop's {@code yarn} command, and the Flink clusters that run on it. */
final class Yarn {
    private final FlinkClient flink;
    private final List<Path> shipped;

    /**
     * A YARN application that has not ended.
     *
     * @param address its JobManager's REST API; empty while YARN starts the JobManager, or starts it again
     */
    record Application(String id, Optional<URI> address) {}

    /** Each of the shipped files goes into the working folder of every container that is started from here. */
    Yarn(FlinkClient flink, List<Path> shipped) {
        if (Executables.onPath("yarn").isEmpty()) {
            throw new LowwaterException("cannot find yarn; run this where Hadoop's client is installed");
        }
        this.flink = flink;
        this.shipped = shipped;
        if (System.getenv().getOrDefault("HADOOP_CLASSPATH", "").isEmpty()) {
            flink.useHadoop(Program.run(List.of("hadoop", "classpath"), Map.of())
                    .orFail("cannot get Hadoop's class path")
                    .strip());
        }
    }

    /** Starts the Flink session of this name, unless it runs. Returns its application's id. */
    String startSession(String name) {
        if (find(name).isEmpty()) {
            flink.checkJar();
            List<String> arguments = new ArrayList<>(List.of("--detached", "--name", name));
            arguments.addAll(shipOption());
            flink.yarnSession(arguments).orFail("the session did not start (the nodes need Java 17: see --java-home)");
        }
        return requireSession(name).id();
    }

    boolean hasSession(String name) {
        return find(name).isPresent();
    }

    /** The running Flink session of this name. */
    Cluster session(String name) {
        Application session = requireSession(name);
        URI address = session.address()
                .orElseThrow(() -> new LowwaterException(
                        "YARN is starting the JobManager of the session " + name + "; try again shortly"));
        return SessionCluster.onYarn(flink, session.id(), address);
    }

    void endSession(String name) {
        kill(requireSession(name).id());
    }

    /** A cluster for each job, started as the job is submitted. */
    Cluster applications() {
        return new YarnApplications(this, flink);
    }

    Optional<Application> find(String name) {
        // The columns are the id, name, type, user, queue, state, final state, progress and tracking URL.
        return yarn("-list")
                .orFail("cannot list YARN's applications (check HADOOP_CONF_DIR)")
                .lines()
                .map(line -> line.strip().split("\\s*\\t\\s*", -1))
                .filter(cells -> cells.length >= 9 && cells[0].startsWith("application_") && cells[1].equals(name))
                .findFirst()
                .map(cells -> new Application(
                        cells[0],
                        Optional.of(cells[8])
                                .filter(url -> cells[5].equals("RUNNING") && url.startsWith("http"))
                                .map(URI::create)));
    }

    void kill(String applicationId) {
        yarn("-kill", applicationId).orFail("cannot end " + applicationId);
    }

    /** Flink's option that ships the files, if there are any. */
    List<String> shipOption() {
        return shipped.isEmpty()
                ? List.of()
                : List.of(shipped.stream()
                        .map(file -> file.toAbsolutePath().toString())
                        .collect(Collectors.joining(";", "-Dyarn.ship-files=", "")));
    }

    private Application requireSession(String name) {
        return find(name)
                .orElseThrow(
                        () -> new LowwaterException("no session " + name + " is running; run start-session first"));
    }

    private static Program yarn(String... arguments) {
        return Program.run(
                Stream.concat(Stream.of("yarn", "application"), Stream.of(arguments))
                        .toList(),
                Map.of());
    }
}
