/**
 * Kafka's admin client: finds and creates topics, and explains Kafka's failures.
 */
package io.lowwater.kafka;
