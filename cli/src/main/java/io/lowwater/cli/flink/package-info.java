/**
 * Flink as the commands see it: a mini cluster in this JVM, and the REST API of a real one. It is the only package of the
 * commands that uses Flink's non-public API, which docs/architecture.md lists.
 */
package io.lowwater.cli.flink;
