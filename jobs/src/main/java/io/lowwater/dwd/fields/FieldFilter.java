package io.lowwater.dwd.fields;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamShape;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies a stream's {@code keep} and {@code drop} to a row. A path leads through objects, and through each element of an array. */
public final class FieldFilter {
    /** The name under which a row's derived id stands among its fields. It always passes. */
    public static final String DERIVED_ID = "\0 id";

    private final StreamShape shape;

    /** Null for all. */
    private final @Nullable List<String> kept;

    public FieldFilter(DwdSettings dwd, StreamSettings stream) {
        this(stream.shape(), storedFields(dwd, stream));
    }

    private FieldFilter(StreamShape shape, @Nullable List<String> kept) {
        this.shape = shape;
        this.kept = kept;
    }

    /** A filter that applies {@code drop} alone. */
    public static FieldFilter dropping(StreamShape shape) {
        return new FieldFilter(shape, null);
    }

    /** The only fields that the stream stores, or null for all that are not dropped. */
    public static @Nullable List<String> storedFields(DwdSettings dwd, StreamSettings stream) {
        List<String> listed = stream.shape().keep();
        return listed == null
                ? null
                : Stream.concat(listed.stream(), dwd.neededFields(stream).stream())
                        .map(StreamShape::withoutIndexes)
                        .toList();
    }

    /** Of a record's stored other fields, those that the DWD and late topics carry. Both are a JSON object, or null for none. */
    public static @Nullable String published(StreamShape shape, @Nullable String otherFields) {
        List<String> listed = shape.published();
        if (otherFields == null || (listed == null && shape.drop().isEmpty())) {
            return otherFields;
        }
        if (listed != null && listed.isEmpty()) {
            return null;
        }
        JsonValue stored = JsonSelection.EVERYTHING.read(otherFields.getBytes(UTF_8));
        return OtherFields.of(new FieldFilter(shape, listed).apply(stored), List.of());
    }

    /** Whether none of the topic's streams leaves a field out, so that a refused message may be stored as it is. */
    public static boolean keepsAll(DwdSettings dwd, String topic) {
        return dwd.streamsIn(topic).stream().noneMatch(stream -> stream.shape().leavesFieldsOut());
    }

    /** Whether any part of the field may be stored. */
    public boolean mayKeep(String field) {
        return field.equals(DERIVED_ID) || (!shape.drops(field) && (keepsWhole(field) || leadsInto(kept, field)));
    }

    /** The row without the fields that are to be stored nowhere. Of anything but an object, nothing is left. */
    public JsonValue apply(JsonValue row) {
        return shape.leavesFieldsOut() ? JsonValue.ofObject("", row.isObject() ? members(row, "") : List.of()) : row;
    }

    /** The dead letter of a row. Where fields are left out, it has the rest of the row in place of the message, and no Kafka key, which may be one of them. */
    public DeadLetter letter(Refusal why, Message message, int index, JsonValue row, Supplier<byte[]> whole) {
        return shape.leavesFieldsOut()
                ? why.letter(
                        message.topic(), message.position(index), apply(row).toJson())
                : why.letter(message, index, whole.get());
    }

    private List<JsonValue> members(JsonValue container, String path) {
        List<JsonValue> left = new ArrayList<>();
        for (JsonValue member : container.members()) {
            String own = container.isArray() ? path : path.isEmpty() ? member.name() : path + "." + member.name();
            JsonValue filtered = filter(member, own);
            if (filtered != null) {
                left.add(filtered);
            }
        }
        return left;
    }

    private @Nullable JsonValue filter(JsonValue value, String path) {
        if (!mayKeep(path)) {
            return null;
        }
        if ((keepsWhole(path) || path.equals(DERIVED_ID)) && !leadsInto(shape.drop(), path)) {
            return value;
        }
        if (value.isContainer()) {
            List<JsonValue> members = members(value, path);
            return value.isObject()
                    ? JsonValue.ofObject(value.name(), members)
                    : JsonValue.ofArray(value.name(), members);
        }
        if (!Cells.looksLikeJson(value)) {
            return keepsWhole(path) ? value : null;
        }
        // Connectors send a JSON column as text. If that cannot be parsed, nothing tells where the field to leave out
        // is.
        JsonValue inner = Cells.parse(value).map(parsed -> filter(parsed, path)).orElse(null);
        return inner == null ? null : JsonValue.ofString(value.name(), new String(inner.toJson(), UTF_8));
    }

    private boolean keepsWhole(String path) {
        return kept == null || kept.stream().anyMatch(outer -> path.equals(outer) || path.startsWith(outer + "."));
    }

    private static boolean leadsInto(@Nullable List<String> paths, String outer) {
        return paths != null
                && paths.stream().anyMatch(path -> path.length() > outer.length() && StreamShape.isWithin(path, outer));
    }
}
