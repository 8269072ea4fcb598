/**
 * The entry points: {@link io.lowwater.JobMain} for {@code flink run}, and {@link io.lowwater.Job} for programs that embed a
 * job. These, and the settings, are the only supported Java API. docs/architecture.md maps the packages below.
 */
package io.lowwater;
