package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater yarn-jobs}, which {@code deploy/yarn/jobs} runs. */
@Command(
        name = "yarn-jobs",
        description = "Manages the jobs on YARN: together in one Flink session, or each as an application of its own.",
        footer = {"  lowwater yarn-jobs start-session", "  deploy/yarn/jobs submit --state hdfs:///lowwater"})
public final class YarnJobsCommand extends DeployCommand {
    /** What to do with the jobs or their session. */
    enum Action {
        START_SESSION,
        SUBMIT,
        LIST,
        STOP,
        CANCEL,
        UPGRADE,
        END_SESSION;

        @Override
        public String toString() {
            return Setting.word(this).replace('_', '-');
        }
    }

    /** Flink's two ways to run on YARN. */
    enum Mode {
        SESSION,
        APPLICATION
    }

    @Parameters(
            index = "0",
            paramLabel = "COMMAND",
            description = {
                "start-session  Starts the Flink session, unless it runs",
                "submit         Submits each job that is not running, from its saved state",
                "list           Shows the jobs",
                "stop           Stops them with savepoints",
                "cancel         Ends them without savepoints, also in a restart loop",
                "upgrade        Checks the jar and the settings, stops and resumes them",
                "end-session    Stops them, and ends the session"
            })
    private Action action;

    @Option(names = "--mode", paramLabel = "MODE", description = "session (the default), or application.")
    private Mode mode = Mode.SESSION;

    @Option(
            names = "--ship",
            paramLabel = "FILE",
            description =
                    "Puts a file in each container's working folder: a password, a trust store, a jar. May be repeated.")
    private List<Path> shipped = new ArrayList<>();

    @Option(names = "--java-home", paramLabel = "DIR", description = "Java 17 on the nodes.")
    private @Nullable String javaHome;

    @Override
    public Integer call() {
        require(
                mode == Mode.SESSION || (action != Action.START_SESSION && action != Action.END_SESSION),
                action + " has no use in application mode");
        Settings settings = options.load();
        List<Path> files = new ArrayList<>(shipped);
        Optional<Path> settingsFile = settingsFile();
        if (mode == Mode.APPLICATION) {
            // The job reads its settings in its container, where the shipped file lies in the working folder.
            settingsFile.ifPresent(files::add);
            settingsFile = settingsFile.map(Path::getFileName);
        }
        Request request = request("deploy/yarn/jobs", settings, settingsFile);
        FlinkClient flink = flink(
                javaHome == null
                        ? Map.of()
                        : Map.of(
                                "containerized.master.env.JAVA_HOME",
                                javaHome,
                                "containerized.taskmanager.env.JAVA_HOME",
                                javaHome));
        return run(request, flink, new Yarn(flink, files)) ? 0 : 1;
    }

    private boolean run(Request request, FlinkClient flink, Yarn yarn) {
        require(
                action != Action.END_SESSION || request.jobs().size() == Job.values().length,
                "end-session ends every job, so it takes no job's name");
        String session = request.settings().name();
        if (action == Action.START_SESSION) {
            out().println("The session " + session + " is " + yarn.startSession(session));
            return true;
        }
        boolean needsNoSession = action == Action.LIST || action == Action.STOP || action == Action.CANCEL;
        if (mode == Mode.SESSION && needsNoSession && !yarn.hasSession(session)) {
            request.jobs().forEach(job -> out().println(job.jobName(request.settings()) + " is not running"));
            return true;
        }
        try (Cluster cluster = mode == Mode.SESSION ? yarn.session(session) : yarn.applications()) {
            Deployment deployment = new Deployment(request, cluster, flink, out(), err());
            boolean done =
                    switch (action) {
                        case SUBMIT -> deployment.submit();
                        case LIST, START_SESSION -> deployment.list();
                        case STOP, END_SESSION -> deployment.stop();
                        case CANCEL -> deployment.cancel();
                        case UPGRADE -> deployment.upgrade();
                    };
            if (done && action == Action.END_SESSION) {
                yarn.endSession(session);
                out().println("Ended the session " + session);
            }
            return done;
        }
    }
}
