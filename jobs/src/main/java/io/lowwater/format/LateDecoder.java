package io.lowwater.format;

import io.lowwater.config.EpochUnit;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.Refusal.Reason;
import java.time.ZoneOffset;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a late topic, and skips the messages of other pipelines that share it. Anyone can produce to a topic, so a
 * message is checked like any other input.
 */
public final class LateDecoder<T> extends Decoder<T> {
    private static final Times MILLIS = EpochUnit.MS.times(ZoneOffset.UTC);

    private final String pipelineId;
    private final Function<Fields, T> reader;
    private final Function<Element, @Nullable T> fastPath;

    /** The fields of one late message. Each method refuses a field that is missing or invalid. */
    public record Fields(JsonValue message) {
        public String id(String name) {
            return new Field(name, "").id(required(name));
        }

        public long time() {
            return new Field("ts", "").time(MILLIS, required("ts"));
        }

        /** Reads what {@link #withPosition} wrote. */
        public Position position() {
            return new Position(small("generation"), small("partition"), whole("offset"), small("index"));
        }

        public double reading(String name) {
            return new Field(name, "").reading(required(name));
        }

        public @Nullable String text(String name) {
            return message.get(name).isNull() ? null : message.get(name).text();
        }

        public long whole(String name) {
            try {
                return Long.parseLong(required(name).text());
            } catch (NumberFormatException e) {
                throw invalid(name);
            }
        }

        private int small(String name) {
            long value = whole(name);
            if (value < 0 || value > Integer.MAX_VALUE) {
                throw invalid(name);
            }
            return (int) value;
        }

        private JsonValue required(String name) {
            JsonValue value = message.get(name);
            if (value.isNull()) {
                throw invalid(name);
            }
            return value;
        }

        private static Refusal invalid(String name) {
            return Reason.MALFORMED.because(
                    name
                            + " is missing or invalid; only the jobs may write to a late topic, so send records to their source topic");
        }
    }

    public LateDecoder(String pipelineId, Function<Fields, T> reader) {
        this(pipelineId, reader, element -> null);
    }

    /**
     * The fast path returns the record that the reader would return, or else null, and never throws. It must itself check that
     * the message is this pipeline's.
     */
    public LateDecoder(String pipelineId, Function<Fields, T> reader, Function<Element, @Nullable T> fastPath) {
        super(Framing.NONE);
        this.pipelineId = pipelineId;
        this.reader = reader;
        this.fastPath = fastPath;
    }

    /** Whether the message names another pipeline than this one. A message that no job can have written names none. */
    public static boolean isOfAnotherPipeline(byte @Nullable [] message, String pipelineId) {
        try {
            JsonValue owner = message == null
                    ? JsonValue.ABSENT
                    : JsonSelection.EVERYTHING.read(message).get("pipeline");
            return !owner.isNull() && !owner.text().equals(pipelineId);
        } catch (Refusal notJson) {
            return false;
        }
    }

    /** Adds to a late message where its record stood in the source topic. */
    public static JsonObject withPosition(JsonObject message, String topic, Position position) {
        return message.text("topic", topic)
                .number("generation", position.generation())
                .number("partition", position.partition())
                .number("offset", position.offset())
                .number("index", position.index());
    }

    @Override
    protected int decodeElement(Element element, Outcomes<T> outcomes) {
        T record = fastPath.apply(element);
        if (record != null) {
            outcomes.accept(record);
            return 1;
        }
        Fields fields = new Fields(JsonSelection.EVERYTHING.read(element.text()));
        if (fields.required("pipeline").text().equals(pipelineId)) {
            outcomes.accept(reader.apply(fields));
        } else {
            outcomes.skip(element.position());
        }
        return 1;
    }
}
