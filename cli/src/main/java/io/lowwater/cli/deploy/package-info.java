/**
 * Submits, watches and stops the jobs on a Flink cluster, for {@code deploy/jobs} and {@code deploy/yarn/jobs}. Start at
 * {@link io.lowwater.cli.deploy.Deployment}. Only a submission starts Flink's own client; every other question goes to the
 * cluster's REST API.
 */
package io.lowwater.cli.deploy;
