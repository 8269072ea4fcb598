package io.lowwater.format.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.RegistrySettings;
import io.lowwater.config.Settings;
import io.lowwater.format.Framing;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.registry.WriterSchemas.PayloadReader;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Confluent's framing: a zero byte, a schema's id in four bytes, and then Avro's binary encoding or JSON. No text that
 * Lowwater reads starts with a zero byte, so a topic may mix the two. An instance serves one thread.
 */
public final class RegistryFraming implements Framing {
    private static final int HEADER_BYTES = 1 + Integer.BYTES;

    /** The schemas of values, or null without a registry. */
    private final @Nullable WriterSchemas values;

    /** The schemas of keys, or null without a registry or if the decoder has no use for keys. */
    private final @Nullable WriterSchemas keys;

    private RegistryFraming(Settings settings, Function<Schema, PayloadReader> avro, boolean readsKeys) {
        RegistrySettings registry = settings.schemaRegistry();
        values = registry == null ? null : new WriterSchemas(new RegistryClient(registry), "-value", avro);
        keys = registry == null || !readsKeys
                ? null
                : new WriterSchemas(new RegistryClient(registry), "-key", AvroToJson::plain);
    }

    /** For records that are read as a person would write them. A key costs no look-up unless it is to be read. */
    public static Framing plain(Settings settings, boolean readsKeys) {
        return new RegistryFraming(settings, AvroToJson::plain, readsKeys);
    }

    /** For Debezium's messages, which become what Kafka Connect's {@code JsonConverter} writes with schemas. */
    public static Framing debezium(Settings settings) {
        return new RegistryFraming(settings, ConnectJson::reader, true);
    }

    /** Throws {@link RegistryUnavailable} if it needs a schema that it has not cached, and cannot get it. */
    @Override
    public @Nullable Unframed unframe(Message message, byte[] value) {
        if (!isFramed(value)) {
            ForeignFramings.refuse(value);
            return null;
        }
        if (values == null) {
            throw Reason.UNKNOWN_SCHEMA.because(
                    "the message starts with a zero byte, as Avro or JSON from a schema registry " + "does (schema "
                            + schemaId(value) + "); set schema-registry.url");
        }
        byte[] text = text(values, value, message);
        return new Unframed(
                new Message(
                        message.topic(),
                        message.generation(),
                        message.partition(),
                        message.offset(),
                        message.timestamp(),
                        key(message),
                        value,
                        message.headers()),
                text);
    }

    /** A binary key may start with a zero byte by chance, as a small long does with five. Such a key stays as it is. */
    @Override
    public byte @Nullable [] key(Message message) {
        byte[] key = message.key();
        if (keys == null || key == null || !isFramed(key) || schemaId(key) == 0) {
            return key;
        }
        try {
            return text(keys, key, message);
        } catch (Refusal notFramed) {
            return key;
        }
    }

    /** A key or a value that is one string becomes its plain text, as if a {@code StringSerializer} had written it. */
    private static byte[] text(WriterSchemas schemas, byte[] framed, Message message) {
        byte[] json = schemas.reader(message, schemaId(framed)).toJson(framed, HEADER_BYTES);
        return json.length > 0 && json[0] == '"'
                ? JsonSelection.EVERYTHING.read(json).text().getBytes(UTF_8)
                : json;
    }

    /** No registry gives out a negative id. */
    private static boolean isFramed(byte[] bytes) {
        return bytes.length >= HEADER_BYTES && bytes[0] == 0 && bytes[1] >= 0;
    }

    private static int schemaId(byte[] framed) {
        return ByteBuffer.wrap(framed).getInt(1);
    }
}
