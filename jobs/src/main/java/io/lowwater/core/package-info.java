/**
 * What every other package speaks in: times, positions in Kafka, and the limits on a record.
 */
package io.lowwater.core;
