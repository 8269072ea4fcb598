package io.lowwater.cli.flink;

import org.apache.flink.api.common.JobStatus;

/**
 * One submission of a job that the cluster still knows of.
 *
 * @param id Flink's id of the job or, until a YARN application has started its job, the application's id
 */
public record JobRun(String id, JobStatus status) {
    /** Whether it runs, or is on its way to run again. */
    public boolean isLive() {
        return !status.isGloballyTerminalState();
    }
}
