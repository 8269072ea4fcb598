/**
 * {@code up}, and the local stack that {@code run} and {@code demo} use too: Kafka, PostgreSQL and Flink on this machine.
 */
package io.lowwater.cli.stack;
