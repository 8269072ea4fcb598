package io.lowwater.dwd.rows;

import io.lowwater.config.StreamColumn;
import io.lowwater.core.Hashes;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.postgres.PipelineSecret;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The forms of {@link Row#key} and {@link Row#recordKey}, which a release fixes. A primary key with a field that is to be stored nowhere
 * is stored as a hash, which is salted so that nobody can find an e-mail address by hashing guesses.
 */
public final class RowKeys {
    /** A longer key is stored as its hash. */
    private static final int LONGEST_KEY = 200;

    private final RowReader reader;
    private final StreamLayout layout;
    private final List<String> idFields;

    /** The cells of the join keys that identify a plain record beside its ids and its time, by their fields. */
    private final SortedMap<String, Integer> identifyingKeys = new TreeMap<>();

    public RowKeys(RowReader reader) {
        this.reader = reader;
        layout = reader.layout();
        boolean isComposite = layout.stream().hasCompositeId();
        idFields = layout.idColumns().stream()
                .flatMap(id -> id.fields().stream().limit(isComposite ? Integer.MAX_VALUE : 1))
                .distinct()
                .sorted()
                .toList();
        // A built-in record has its order's id among its own, and that is its join key.
        for (int cell = 0;
                cell < layout.columns().size() && !layout.stream().declaration().isBuiltIn();
                cell++) {
            if (layout.columns().get(cell).isJoinKey()) {
                identifyingKeys.put(String.join(",", layout.columns().get(cell).fields()), cell);
            }
        }
    }

    public StreamLayout layout() {
        return layout;
    }

    /** The fields of the ids, sorted. They stand in for the primary key where nothing names one. */
    public List<String> idFields() {
        return idFields;
    }

    /** A text that changes whenever the settings identify the rows in another way. */
    public String describe() {
        return idFields + " "
                + (layout.stream().hasEvents()
                        ? identifyingKeys.keySet()
                        : layout.stream().primaryKey());
    }

    /** Makes the row of a plain record, which is identified by its ids, its time and its join keys. */
    public Row event(Values values, LogPlace place) {
        long time = layout.time(values);
        StringBuilder key = new StringBuilder(escaped(values.firstId()))
                .append(',')
                .append(escaped(layout.secondId(values)))
                .append(',');
        if (time != Times.NONE) {
            key.append(time);
        }
        for (int cell : identifyingKeys.values()) {
            key.append(',').append(escaped(Objects.requireNonNullElse(values.cells()[cell], "")));
        }
        String text = shortened(key.toString());
        // Two records with one id and one time can meet in a join only if they differ in the key of another join.
        long recordKey = identifyingKeys.size() > 1 ? Hashes.of61Bits(text) : time == Times.NONE ? Row.ROW_KEY : time;
        return layout.row(text, Row.EVENT, State.LIVE, recordKey, values, place);
    }

    /** The name by which a column of the primary key goes. An id with alternative fields goes by the first of them, so that a rename changes no key. */
    public String columnName(String column) {
        StreamColumn id = idReading(column);
        return id == null ? column : id.fields().get(0);
    }

    /** The value of a column of the primary key. */
    public JsonValue value(String column, JsonValue fields) {
        StreamColumn id = idReading(column);
        return id == null ? fields.find(column) : RowReader.find(id.fields(), fields);
    }

    /** A source row's primary key as text, such as {@code line_id=10}, or a {@link Refusal}. */
    public String readable(List<String> columns, JsonValue fields) {
        StringJoiner key = new StringJoiner(",");
        for (String column : columns) {
            key.add(column + "=" + escaped(text(column, value(column, fields))));
        }
        return shortened(key.toString());
    }

    /** Like {@link #readable}, but null if the fields do not have that key. */
    public @Nullable String readableIfPresent(List<String> columns, JsonValue fields) {
        try {
            return readable(columns, fields);
        } catch (Refusal lacksColumn) {
            return null;
        }
    }

    /** Whether a column of the key is to be stored nowhere. */
    public boolean mustHash(List<String> columns) {
        return layout.stream().shape().leavesFieldsOut() && !columns.stream().allMatch(reader.fieldFilter()::mayKeep);
    }

    /** Rows with equal ids are one record only if the ids hold the whole primary key. */
    public long recordKey(List<String> columns, String readable) {
        return idFields.containsAll(columns) ? Row.ROW_KEY : Row.FIRST_ROW_KEY | Hashes.of61Bits(readable);
    }

    /** The fields with an id that is made from the primary key, if they have none and the settings name no field for it. */
    public JsonValue withDerivedId(List<String> columns, JsonValue keyFields, JsonValue fields) {
        StreamColumn own = layout.idColumns().get(layout.idColumns().size() - 1);
        if (!fields.get(own.name()).isAbsent()
                || !own.fields().equals(List.of(own.name()))
                || columns.stream().anyMatch(layout.stream().shape()::drops)) {
            return fields;
        }
        List<String> withinOrder =
                columns.stream().filter(column -> idReading(column) == null).toList();
        try {
            List<JsonValue> all = new ArrayList<>(fields.members());
            all.add(JsonValue.ofString(
                    RowReader.DERIVED_ID,
                    reader.compositeId(withinOrder.isEmpty() ? columns : withinOrder, keyFields)));
            return JsonValue.ofObject("", all);
        } catch (Refusal lacksColumn) {
            return fields;
        }
    }

    /** The stored form of a readable key. That has a {@code =}, unless it is the hash of a long key already. */
    public static String stored(PipelineSecret secret, String readable, boolean hashed) {
        String form = hashed ? Hashes.hex(readable) : readable;
        return form.contains("=") ? form : "#" + Hashes.hex(secret.salted(form));
    }

    /** The record key of a row whose key is hashed. It becomes part of {@code pair_id}, so it is salted too. */
    public static long salted(PipelineSecret secret, long recordKey) {
        return recordKey == Row.ROW_KEY
                ? recordKey
                : Row.FIRST_ROW_KEY | Hashes.of61Bits(secret.salted(Long.toString(recordKey)));
    }

    /** The refusal of a change whose row cannot be told. */
    public Refusal unknownKey(String why) {
        return Reason.UNKNOWN_KEY.because(
                why + "; set " + layout.stream().prefix() + ".primary-key to the columns of the table's primary key, "
                        + "or keep the connector's own Kafka keys, and then run `lowwater verify --repair`");
    }

    static String escaped(String text) {
        return text.replace("\\", "\\\\").replace(",", "\\,");
    }

    private static String shortened(String key) {
        return key.length() <= LONGEST_KEY ? key : Hashes.hex(key);
    }

    private @Nullable StreamColumn idReading(String column) {
        for (StreamColumn id : layout.idColumns()) {
            if (id.fields().contains(column)
                    && (id.fields().size() == 1 || !layout.stream().hasCompositeId())) {
                return id;
            }
        }
        return null;
    }

    private String text(String column, JsonValue value) {
        StreamColumn time = layout.timeCell() < 0 ? null : layout.columns().get(layout.timeCell());
        if (time != null && time.fields().contains(column)) {
            return Long.toString(reader.time(time, value));
        }
        StreamColumn id = idReading(column);
        if (id != null) {
            return reader.comparable(new Field(column, id.setting()), value);
        }
        if (value.isNull() || value.isContainer()) {
            throw unknownKey("the row has no value for " + column + ", which is to be part of its key");
        }
        return Field.storable(column, reader.unpadded(value).text());
    }
}
