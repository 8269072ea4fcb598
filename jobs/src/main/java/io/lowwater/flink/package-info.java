/**
 * What the jobs share on Flink: the Kafka input, the shuffle by shard, the sinks and the base of the operators. It is the
 * only package of the jobs that uses Flink's non-public API, which docs/architecture.md lists.
 */
package io.lowwater.flink;
