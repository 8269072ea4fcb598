package io.lowwater.cli.deploy;

import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lowwater jobs}, which {@code deploy/jobs} runs. */
@Command(
        name = "jobs",
        description = {
            "Manages the jobs on the Flink session cluster that the client's configuration points at. FLINK_HOME, or else PATH, leads to Flink."
        },
        footer = {
            "  lowwater jobs submit --state /shared/lowwater -Dparallelism.default=2",
            "  deploy/jobs cancel sensors"
        })
public final class JobsCommand extends DeployCommand {
    /** What to do with the jobs. */
    enum Action {
        SUBMIT,
        LIST,
        STOP,
        CANCEL,
        UPGRADE,
        KEEP
    }

    @Parameters(
            index = "0",
            paramLabel = "COMMAND",
            description = {
                "submit   Submits each job that is not running, from its newest saved state",
                "list     Shows the jobs",
                "stop     Stops them with savepoints",
                "cancel   Ends them without savepoints, also in a restart loop",
                "upgrade  Checks the jar and the settings, stops the jobs, and resumes them",
                "keep     Submits them, and again whenever the cluster has restarted"
            })
    private Action action;

    @Override
    public Integer call() {
        Request request = request("deploy/jobs", options.load(), settingsFile());
        FlinkClient flink = flink(Map.of());
        try (Cluster cluster = SessionCluster.configured(flink)) {
            Deployment deployment = new Deployment(request, cluster, flink, out(), err());
            boolean done =
                    switch (action) {
                        case SUBMIT -> deployment.submit();
                        case LIST -> deployment.list();
                        case STOP -> deployment.stop();
                        case CANCEL -> deployment.cancel();
                        case UPGRADE -> deployment.upgrade();
                        case KEEP -> deployment.keep();
                    };
            return done ? 0 : 1;
        }
    }
}
