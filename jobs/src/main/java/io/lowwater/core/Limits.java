package io.lowwater.core;

import java.util.regex.Pattern;

/** The bounds past which a record is refused. Within them, no record can make PostgreSQL or Kafka reject a write. */
public final class Limits {
    /** One Kafka message's value or key, uncompressed. */
    public static final int RECORD_BYTES = 16 << 20;

    /** The records of one message: the elements of an array, the points of line protocol, or the rows of a change. */
    public static final int MESSAGE_RECORDS = 50_000;

    /** The values, objects and arrays that are read of one record or envelope. Each takes about 100 bytes of heap. */
    public static final int PARSED_VALUES = 500_000;

    /** The dead letters of one message, apart from one that stands for all its further refused records. */
    public static final int MESSAGE_LETTERS = 100;

    /** The payload of one dead letter, and of a message's {@link #MESSAGE_LETTERS} together. Kafka's default limit for a message is as large. */
    public static final int PAYLOAD_BYTES = 1 << 20;

    /** Objects and arrays within one another, the record itself included. */
    public static final int NESTING = 64;

    /** An id or a label in UTF-8. Two ids and two times fit the 2,704 bytes of a B-tree entry, with 600 to spare. */
    public static final int ID_BYTES = 1024;

    /** A record's other fields. With its typed columns, a pair then takes half of the 1 MiB that Kafka allows a message. */
    public static final int EXTRA_BYTES = 128 << 10;

    /** A record's typed columns together, as JSON. */
    public static final int COLUMNS_BYTES = 128 << 10;

    /** The text of one number. */
    public static final int NUMBER_LENGTH = 1000;

    /** The power of ten of a number among the other fields, which {@code jsonb} writes out in full. */
    public static final int EXTRA_EXPONENT = 400;

    /** The digits of money or a quantity, on each side of the point. */
    public static final int DECIMAL_DIGITS = 38;

    /** The left rows of one join key times its right rows, where a side without rows counts as one. Beyond it, a key is in the views but not on the DWD topic. */
    public static final int PAIRS = 50_000;

    /** The greatest magnitude of a reading. 2^63 of them sum to less than 1e120. */
    public static final double LARGEST_READING = 1e100;

    /** The least magnitude of a reading other than 0. PostgreSQL raises an error when a mean underflows. */
    public static final double SMALLEST_READING = 1e-100;

    /** 1000-01-01T00:00:00Z, in epoch milliseconds. */
    public static final long EARLIEST_TIME = -30_610_224_000_000L;

    /** 9999-12-31T23:59:59.999Z, in epoch milliseconds. */
    public static final long LATEST_TIME = 253_402_300_799_999L;

    private static final Pattern NUMBER = Pattern.compile("[-+]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][-+]?\\d{1,9})?");

    private Limits() {}

    /** Whether the value is 0, or has a magnitude that a reading may have. */
    public static boolean holdsReading(double value) {
        return value == 0 || (Math.abs(value) >= SMALLEST_READING && Math.abs(value) <= LARGEST_READING);
    }

    /** Whether the text is a decimal number. NaN, infinities and Java's hexadecimal and suffixed forms are not. */
    public static boolean isNumber(String text) {
        return text.length() <= NUMBER_LENGTH && NUMBER.matcher(text).matches();
    }

    public static boolean holdsPairs(long left, long right) {
        return Math.max(1, left) * Math.max(1, right) <= PAIRS;
    }

    public static boolean holdsTime(long millis) {
        return millis >= EARLIEST_TIME && millis <= LATEST_TIME;
    }
}
