package io.lowwater.ingest;

/**
 * A reading that came after one of its windows had expired.
 *
 * @param lateness the allowed lateness, in milliseconds, that it needed; negative if it was late for another reason
 */
public record LateReading(Reading reading, long lateness) {}
