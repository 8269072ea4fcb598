package io.lowwater.cli.deploy;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What {@code flink run} needs to start one job.
 *
 * @param arguments the arguments of the jar's main class
 * @param options Flink's options for this job alone
 * @param from the savepoint or checkpoint to resume from
 */
record Submission(String jobName, List<String> arguments, Map<String, String> options, Optional<String> from) {}
