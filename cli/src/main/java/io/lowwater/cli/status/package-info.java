/**
 * {@code status}: a {@code Survey} asks Kafka and PostgreSQL, and a {@code Diagnosis} says what the answers mean.
 */
package io.lowwater.cli.status;
