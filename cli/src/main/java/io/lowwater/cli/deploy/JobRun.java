package io.lowwater.cli.deploy;

import org.apache.flink.api.common.JobStatus;

/**
 * One submission of a job that the cluster still knows of.
 *
 * @param id Flink's id of the job or, until a YARN application has started its job, the application's id
 */
record JobRun(String id, JobStatus status) {
    /** Whether it runs, or is on its way to run again. */
    boolean isLive() {
        return !status.isGloballyTerminalState();
    }
}
