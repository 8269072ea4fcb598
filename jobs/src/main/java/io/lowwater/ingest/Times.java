package io.lowwater.ingest;

import io.lowwater.config.EpochUnit;
import java.io.Serializable;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;

/** Reads times as epoch milliseconds. */
public record Times(ZoneId zone, EpochUnit unit) implements Serializable {

    /** Throws {@link IllegalArgumentException} if the text is no time. */
    public long parse(String text) {
        try {
            return OffsetDateTime.parse(text).toInstant().toEpochMilli();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("not a time", e);
        }
    }
}
