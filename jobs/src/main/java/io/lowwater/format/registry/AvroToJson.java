package io.lowwater.format.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.lowwater.core.Limits;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.registry.WriterSchemas.PayloadReader;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Walks one message in Avro's binary encoding, and writes JSON as it goes. Avro's own readers build a tree of whatever size the
 * message claims. Here a false length, count or depth is refused before it has cost much memory.
 */
final class AvroToJson {
    /** The fast writer also gives a float's shortest text, which Java 17's own does not always. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            .streamWriteConstraints(StreamWriteConstraints.builder()
                    .maxNestingDepth(Limits.NESTING)
                    .build())
            .build();

    /** An item takes a byte or more, unless it is of a type that has only one value. So many of those are let through. */
    private static final int EMPTY_ITEMS = 1000;

    private final BinaryDecoder in;
    private final int length;
    private final Predicate<Schema> staysEncoded;
    private final ByteArrayOutputStream json = new ByteArrayOutputStream(256);
    private final JsonGenerator out;

    private long itemsLeft;

    /** The field that is being read, for a refusal to name. */
    private String field = "the value";

    private AvroToJson(byte[] bytes, int from, Predicate<Schema> staysEncoded) throws IOException {
        length = bytes.length - from;
        in = DecoderFactory.get().binaryDecoder(bytes, from, length, null);
        out = JSON.createGenerator(json);
        itemsLeft = (long) length + EMPTY_ITEMS;
        this.staysEncoded = staysEncoded;
    }

    /** A reader that decodes every logical type. */
    static PayloadReader plain(Schema schema) {
        return (bytes, from) -> convert(schema, bytes, from, type -> false);
    }

    /** Returns JSON, or throws a {@link Refusal}. The predicate picks the logical types that stay as Avro encodes them. */
    static byte[] convert(Schema schema, byte[] bytes, int from, Predicate<Schema> staysEncoded) {
        try {
            return new AvroToJson(bytes, from, staysEncoded).whole(schema);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private byte[] whole(Schema schema) {
        try (out) {
            value(schema);
            if (!in.isEnd()) {
                throw misfit("more bytes follow the record");
            }
        } catch (StreamConstraintsException e) {
            throw Reason.TOO_LARGE.because("the record is nested more than " + Limits.NESTING + " deep");
        } catch (CharacterCodingException e) {
            throw Reason.BAD_TEXT.because(field + " is not UTF-8; send UTF-8 text");
        } catch (EOFException | IndexOutOfBoundsException e) {
            // Avro's decoder throws the second for a number that the end of the message cuts off.
            throw misfit("it ends within " + field);
        } catch (IOException | AvroRuntimeException | UnsupportedOperationException e) {
            throw misfit(field + " has an impossible number or count");
        }
        return json.toByteArray();
    }

    private void value(Schema schema) throws IOException {
        if (json.size() > Limits.RECORD_BYTES) {
            throw Reason.TOO_LARGE.because("as JSON, the message is longer than " + Limits.RECORD_BYTES + " bytes");
        }
        switch (schema.getType()) {
            case RECORD -> record(schema);
            case ARRAY -> array(schema.getElementType());
            case MAP -> map(schema.getValueType());
            case UNION -> value(choice(schema.getTypes(), in.readIndex()));
            case ENUM -> out.writeString(choice(schema.getEnumSymbols(), in.readEnum()));
            case STRING -> out.writeString(string());
            case BYTES -> LogicalValues.write(out, logicalType(schema), schema, bytes(in.readLong()), field);
            case FIXED -> LogicalValues.write(out, logicalType(schema), schema, bytes(schema.getFixedSize()), field);
            case INT -> LogicalValues.write(out, logicalType(schema), in.readInt());
            case LONG -> LogicalValues.write(out, logicalType(schema), in.readLong());
            case FLOAT -> out.writeNumber(in.readFloat());
            case DOUBLE -> out.writeNumber(in.readDouble());
            case BOOLEAN -> out.writeBoolean(in.readBoolean());
            case NULL -> out.writeNull();
        }
    }

    private void record(Schema schema) throws IOException {
        out.writeStartObject();
        for (Schema.Field member : schema.getFields()) {
            field = member.name();
            out.writeFieldName(field);
            value(member.schema());
        }
        out.writeEndObject();
    }

    private void array(Schema items) throws IOException {
        out.writeStartArray();
        for (long count = in.readArrayStart(); count > 0; count = in.arrayNext()) {
            takeItems(count);
            for (long i = 0; i < count; i++) {
                value(items);
            }
        }
        out.writeEndArray();
    }

    private void map(Schema values) throws IOException {
        out.writeStartObject();
        for (long count = in.readMapStart(); count > 0; count = in.mapNext()) {
            takeItems(count);
            for (long i = 0; i < count; i++) {
                out.writeFieldName(string());
                value(values);
            }
        }
        out.writeEndObject();
    }

    /** Each item of an array may become a dead letter, so a few bytes must not stand for millions of them. */
    private void takeItems(long count) {
        itemsLeft -= count;
        if (itemsLeft < 0) {
            throw misfit(field + " claims more items than the message has bytes");
        }
    }

    private <T> T choice(List<T> choices, int index) {
        if (index < 0 || index >= choices.size()) {
            throw misfit(field + " takes choice " + index + " of a union or an enum that has " + choices.size());
        }
        return choices.get(index);
    }

    private String string() throws IOException {
        byte[] bytes = bytes(in.readLong());
        String text = new String(bytes, UTF_8);
        // The quick decoding above puts this character in place of invalid bytes, but a sender may also have meant it.
        return text.indexOf('\uFFFD') < 0
                ? text
                : UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    }

    private byte[] bytes(long count) throws IOException {
        if (count < 0 || count > length) {
            throw misfit(field + " claims a length of " + count + " bytes");
        }
        byte[] bytes = new byte[(int) count];
        in.readFixed(bytes);
        return bytes;
    }

    private String logicalType(Schema schema) {
        return staysEncoded.test(schema) ? "" : LogicalValues.typeOf(schema);
    }

    private static Refusal misfit(String why) {
        return Reason.MALFORMED.because("the message does not fit its Avro schema: " + why
                + "; check that schema-registry.url names the registry that the sender uses");
    }
}
