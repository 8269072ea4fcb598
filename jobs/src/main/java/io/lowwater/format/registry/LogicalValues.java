package io.lowwater.format.registry;

import com.fasterxml.jackson.core.JsonGenerator;
import io.lowwater.core.Limits;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Writes a value of one of Avro's logical types as a person would: an exact number, or ISO-8601 text. As Avro's specification
 * demands, a value of a logical type that is unknown or does not fit is written as its underlying type.
 */
final class LogicalValues {
    /** So many bytes hold a number of {@link Limits#NUMBER_LENGTH} digits. */
    private static final int DECIMAL_BYTES = 416;

    private static final int UUID_BYTES = 16;

    private LogicalValues() {}

    /** The name of the schema's logical type, or nothing. Avro's own accessor hides a decimal that lacks a precision. */
    static String typeOf(Schema schema) {
        return Objects.requireNonNullElse(schema.getProp("logicalType"), "");
    }

    static void write(JsonGenerator out, String type, long number) throws IOException {
        String text =
                switch (type) {
                    case "date" ->
                        number == (int) number ? LocalDate.ofEpochDay(number).toString() : null;
                    case "time-millis" -> timeOfDay(number, ChronoUnit.MILLIS);
                    case "time-micros" -> timeOfDay(number, ChronoUnit.MICROS);
                    case "timestamp-millis" -> wallClock(number, ChronoUnit.MILLIS) + "Z";
                    case "timestamp-micros" -> wallClock(number, ChronoUnit.MICROS) + "Z";
                    case "timestamp-nanos" -> wallClock(number, ChronoUnit.NANOS) + "Z";
                    case "local-timestamp-millis" -> wallClock(number, ChronoUnit.MILLIS);
                    case "local-timestamp-micros" -> wallClock(number, ChronoUnit.MICROS);
                    case "local-timestamp-nanos" -> wallClock(number, ChronoUnit.NANOS);
                    default -> null;
                };
        if (text == null) {
            out.writeNumber(number);
        } else {
            out.writeString(text);
        }
    }

    /** Bytes without a logical type become base64. A {@link Refusal} names the field. */
    static void write(JsonGenerator out, String type, Schema schema, byte[] bytes, String field) throws IOException {
        if (type.equals("decimal")) {
            int scale = schema.getObjectProp("scale") instanceof Integer given ? given : 0;
            out.writeNumber(decimal(bytes, scale, field));
        } else if (type.equals("big-decimal")) {
            // Each value carries its own scale, after the bytes of its digits.
            BinaryDecoder parts = DecoderFactory.get().binaryDecoder(bytes, null);
            long length = parts.readLong();
            byte[] digits = new byte[length < 0 || length > bytes.length ? 0 : (int) length];
            parts.readFixed(digits);
            out.writeNumber(decimal(digits, parts.readInt(), field));
        } else if (type.equals("uuid") && bytes.length == UUID_BYTES) {
            ByteBuffer halves = ByteBuffer.wrap(bytes);
            out.writeString(new UUID(halves.getLong(), halves.getLong()).toString());
        } else {
            out.writeBinary(bytes);
        }
    }

    private static String decimal(byte[] digits, int scale, String field) {
        if (digits.length == 0 || digits.length > DECIMAL_BYTES || Math.abs((long) scale) > Limits.NUMBER_LENGTH) {
            throw Reason.BAD_NUMBER.because(field + " is a decimal of " + digits.length + " bytes with the scale "
                    + scale + "; expected 1 to " + Limits.NUMBER_LENGTH + " digits");
        }
        return new BigDecimal(new BigInteger(digits), scale).toPlainString();
    }

    private static String wallClock(long number, ChronoUnit unit) {
        return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
                LocalDateTime.ofInstant(Instant.EPOCH.plus(number, unit), ZoneOffset.UTC));
    }

    private static @Nullable String timeOfDay(long number, ChronoUnit unit) {
        return number < 0 || number >= ChronoUnit.DAYS.getDuration().dividedBy(unit.getDuration())
                ? null
                : DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.MIDNIGHT.plus(number, unit));
    }
}
