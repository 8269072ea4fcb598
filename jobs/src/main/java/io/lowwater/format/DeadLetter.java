package io.lowwater.format;

import io.lowwater.core.Position;

/**
 * A refused record.
 *
 * @param reason a short fixed word to group by, such as {@code missing_field}
 * @param detail what is wrong and what would cure it; free of control characters and lone surrogates
 * @param payload the original bytes: the record's own within an array, or else the whole message
 */
public record DeadLetter(String topic, Position position, String reason, String detail, byte[] payload) {}
