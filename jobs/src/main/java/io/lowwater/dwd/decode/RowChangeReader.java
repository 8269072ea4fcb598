package io.lowwater.dwd.decode;

import io.lowwater.config.ColumnType;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.dwd.decode.Change.RowChange;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.dwd.fields.OtherFields;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.ColumnTypes;
import io.lowwater.format.envelope.Debezium;
import io.lowwater.format.envelope.Envelope;
import io.lowwater.format.envelope.Envelope.Operation;
import io.lowwater.format.envelope.UntypedDebezium;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one row of an envelope for one stream: its key, its decoded columns, and what they make without the stored row. */
final class RowChangeReader {
    private static final Pattern FILLER_ID = Pattern.compile("0?|0{8}(-0{4}){3}-0{12}");
    private static final Pattern FILLER_TIME = Pattern.compile("0?|1970-01-01.*");

    private final StreamSettings stream;
    private final StreamLayout layout;
    private final RowReader reader;
    private final RowKeys keys;
    private final ColumnTypes untyped;
    private final boolean withFields;
    private final boolean sharesTopic;

    /** The fields that decide whether a row is live and where it is joined, each with its alternatives. */
    private final List<List<String>> deciding = new ArrayList<>();

    /** The fields that are compared as text, which some encodings must know. */
    private final Set<String> comparedAsText = new HashSet<>();

    /** The fields without which the row cannot be read. If any other cannot be decoded, only that one is lost. */
    private final Set<String> essential = new HashSet<>();

    /** The primary key for each list of columns that messages have named lately. */
    private final Map<List<String>, List<String>> primaryKeys = new HashMap<>();

    /** The change, and the cause if it is refused. */
    record Result(Change change, @Nullable Refusal refusal) {}

    RowChangeReader(Settings settings, StreamSettings stream, boolean withFields) {
        this.stream = stream;
        this.withFields = withFields;
        reader = new RowReader(settings, stream);
        layout = reader.layout();
        keys = new RowKeys(reader);
        untyped = new UntypedDebezium(settings.orders(), stream);
        sharesTopic = settings.dwd().streamsIn(stream.topic()).stream()
                .anyMatch(other -> !other.isDimension() && !other.equals(stream));
        for (StreamColumn column : layout.columns()) {
            if (column.role() != Role.TYPED && column.role() != Role.EXTRA) {
                essential.addAll(column.fields());
                comparedAsText.addAll(column.type() == ColumnType.TEXT ? column.fields() : List.of());
            }
            if (column.role() == Role.ID
                    && column.name().equals(stream.declaration().idField())
                    && !column.isComposite()) {
                deciding.add(Stream.concat(column.fields().stream(), Stream.of(RowReader.DERIVED_ID))
                        .toList());
            } else if (column.role() == Role.ID || column.role() == Role.TIME || column.isJoinKey()) {
                deciding.addAll(column.parts());
            }
        }
        stream.shape().lookups().values().forEach(fields -> comparedAsText.addAll(stream.inputFields(fields)));
        if (stream.filter() != null) {
            deciding.add(List.of(stream.filter().field()));
            essential.add(stream.filter().field());
        }
    }

    FieldFilter fieldFilter() {
        return reader.fieldFilter();
    }

    /** Whether a tombstone's key holds this stream's primary key. Unless the table is certain, the key must be exactly that of the settings, or the stream's ids. */
    boolean isKeyedBy(Envelope tombstone, boolean isCertain) {
        JsonValue row = tombstone.rows().get(0).values();
        List<String> columns = primaryKey(tombstone.keyColumns(), row);
        if (isCertain || !stream.primaryKey().isEmpty()) {
            return !columns.isEmpty()
                    && columns.stream()
                            .noneMatch(column -> keys.value(column, row).isNull())
                    && (isCertain || columns.size() == row.members().size());
        }
        return keys.idFields().containsAll(columns)
                && columns.contains(
                        stream.inputFields(stream.declaration().idField()).get(0));
    }

    Result read(Envelope envelope, Envelope.Row row, LogPlace place) {
        OneRow one = new OneRow(envelope, row, place);
        try {
            return one.read();
        } catch (Refusal refusal) {
            return new Result(
                    new Change(
                            Outcome.REFUSED,
                            envelope.table(),
                            stream.name(),
                            place,
                            Times.NONE,
                            envelope.log().committedAt(),
                            envelope.operation() == Operation.SNAPSHOT,
                            null),
                    refusal);
        }
    }

    /**
     * The primary key: that of the settings, or else the one that the message names. It is empty if neither tells. A key that names no
     * column of the row is not the connector's. Lines that are keyed by their order alone are so for partitioning.
     */
    private List<String> primaryKey(List<String> named, JsonValue row) {
        List<String> known = primaryKeys.get(named);
        if (known != null
                && known.stream()
                        .noneMatch(column -> stream.primaryKey().isEmpty()
                                && keys.value(column, row).isAbsent())) {
            return known;
        }
        NavigableSet<String> columns = new TreeSet<>();
        stream.primaryKey().forEach(name -> columns.add(keys.columnName(name)));
        for (String name : stream.primaryKey().isEmpty() ? named : List.<String>of()) {
            // Maxwell writes the names in its keys in lower case.
            JsonValue column = row.members().stream()
                    .filter(member -> member.name().equalsIgnoreCase(name))
                    .max(Comparator.comparing(member -> member.name().equals(name)))
                    .orElse(null);
            if (column == null) {
                return List.of();
            }
            columns.add(keys.columnName(new Field("a column's name", "").label(column.name())));
        }
        boolean onlyPartitions = stream.primaryKey().isEmpty()
                && layout.idColumns().size() > 1
                && columns.equals(Set.of(layout.columns().get(0).fields().get(0)));
        List<String> key = onlyPartitions ? List.of() : List.copyOf(columns);
        primaryKeys.clear();
        primaryKeys.put(named, key);
        return key;
    }

    /** The reading of one row. It throws a {@link Refusal} if it cannot even tell which row is meant. */
    private final class OneRow {
        private final Envelope envelope;
        private final Envelope.Row row;
        private final LogPlace place;
        private final ColumnTypes types;
        private final List<String> unchanged = new ArrayList<>(0);
        private List<String> keyColumns = List.of();
        private boolean keyIsNamed;

        /** The first essential column that could not be decoded. It refuses the row only if the filter keeps that. */
        private @Nullable Refusal undecoded;

        OneRow(Envelope envelope, Envelope.Row row, LogPlace place) {
            this.envelope = envelope;
            this.row = row;
            this.place = place;
            types = Objects.requireNonNullElse(envelope.types(), untyped);
        }

        Result read() {
            if (!row.values().isObject()) {
                throw Reason.BAD_ENVELOPE.because("the message holds no row; check orders.format");
            }
            keyColumns = primaryKey(envelope.keyColumns(), row.values());
            keyIsNamed = !keyColumns.isEmpty();
            keyColumns = keyIsNamed ? keyColumns : keys.idFields();
            JsonValue decoded = decode();
            JsonValue kept = reader.fieldFilter().apply(decoded);
            JsonValue fields = keyIsNamed ? keys.withDerivedId(keyColumns, decoded, kept) : kept;
            return envelope.operation() == Operation.DELETE ? delete(decoded, fields) : write(decoded, fields);
        }

        /** Under PostgreSQL's default replica identity, only the primary key of a deleted row is true. */
        private Result delete(JsonValue decoded, JsonValue fields) {
            if (!keyIsNamed && envelope.log().mayLackOldValues() && hasFillerId(fields)) {
                throw keys.unknownKey(
                        "the delete has fillers in place of the row's ids, and nothing names its primary key");
            }
            RowChange change = new RowChange(
                    Effect.DELETE,
                    key(Effect.DELETE, decoded),
                    State.DELETED,
                    reader.idsOnly(fields),
                    fields.toJson(),
                    EventDecoder.NONE);
            return result(Outcome.READ, Times.NONE, change, null);
        }

        private Result write(JsonValue decoded, JsonValue fields) {
            boolean decides = decides(fields);
            Effect effect = effect(decides);
            boolean isOpen = effect == Effect.COMPLETE && !decides;
            boolean passes = isOpen || reader.passesFilter(fields);
            Change.Key key;
            try {
                key = key(effect, decoded);
            } catch (Refusal noKey) {
                if (passes || undecoded != null) {
                    throw Objects.requireNonNullElse(undecoded, noKey);
                }
                return result(Outcome.FILTER, Times.NONE, null, null);
            }
            Refusal obstacle = undecoded;
            if (obstacle == null && effect == Effect.INSERT && !unchanged.isEmpty()) {
                obstacle = Reason.PARTIAL_ROW.because(
                        "the row has a new primary key, and PostgreSQL has not logged its long value of "
                                + String.join(", ", unchanged)
                                + "; set REPLICA IDENTITY FULL on the table, and run `lowwater verify --source --repair`");
            }
            if (obstacle != null) {
                boolean isRefused = passes || !decides;
                Values ids = reader.idsOnly(fields);
                RowChange change = new RowChange(
                        Effect.REPLACE, key, isRefused ? State.REFUSED : State.WITHHELD, ids, null, EventDecoder.NONE);
                return isRefused
                        ? result(
                                Outcome.REFUSED,
                                Times.NONE,
                                change,
                                ids.firstId().isEmpty() ? obstacle : obstacle.of(ids.firstId()))
                        : result(Outcome.FILTER, Times.NONE, change, null);
            }
            boolean lacksSchema = envelope.types() == null;
            RowReader.Result own = reader.read(fields, place.timestamp(), lacksSchema);
            boolean needsRow = effect == Effect.MERGE || effect == Effect.COMPLETE || effect == Effect.REPLACE_KNOWN;
            RowChange change = new RowChange(
                    effect,
                    key,
                    own.state(),
                    own.values(),
                    withFields || needsRow ? fields.toJson() : null,
                    unchanged.toArray(EventDecoder.NONE));
            if (own.state() == State.LIVE) {
                return result(
                        Outcome.READ,
                        Decoders.watermarkTime(layout, own.values(), fields, place.timestamp(), sharesTopic),
                        change,
                        null);
            }
            return isOpen
                    ? result(Outcome.READ, Times.NONE, change, null)
                    : result(passes ? Outcome.REFUSED : Outcome.FILTER, Times.NONE, change, own.refusal());
        }

        private boolean decides(JsonValue fields) {
            for (List<String> alternatives : deciding) {
                if (RowReader.find(alternatives, fields).isAbsent()) {
                    return false;
                }
            }
            return true;
        }

        private Effect effect(boolean decides) {
            if (!unchanged.isEmpty()
                    && envelope.operation() != Operation.INSERT
                    && envelope.operation() != Operation.SNAPSHOT) {
                return Effect.COMPLETE;
            }
            return switch (envelope.operation()) {
                case SPARSE_UPDATE -> decides ? Effect.MERGE : Effect.COMPLETE;
                case UPDATE ->
                    !keyIsNamed
                                    && envelope.log().mayLackOldValues()
                                    && row.old().isNull()
                                    && keyColumns.size() > 1
                            ? Effect.REPLACE_KNOWN
                            : Effect.REPLACE;
                default -> Effect.INSERT;
            };
        }

        private Change.Key key(Effect effect, JsonValue decoded) {
            if (!keyIsNamed
                    && effect != Effect.INSERT
                    && undecoded == null
                    && keyColumns.stream()
                            .anyMatch(column -> keys.value(column, decoded).isAbsent())) {
                throw keys.unknownKey("the change lacks " + String.join(" or ", keyColumns)
                        + ", and nothing names the row's primary key");
            }
            String text;
            try {
                text = keys.readable(keyColumns, decoded);
            } catch (Refusal noKey) {
                throw Objects.requireNonNullElse(undecoded, noKey);
            }
            return new Change.Key(
                    keyColumns.toArray(EventDecoder.NONE),
                    keyIsNamed,
                    keys.mustHash(keyColumns),
                    text,
                    effect == Effect.DELETE ? null : formerKey(text, decoded),
                    keys.recordKey(keyColumns, text));
        }

        /** The key that the row had before an update, or null if that is the same, or is none that a row can have had. */
        private @Nullable String formerKey(String key, JsonValue decoded) {
            List<JsonValue> fields = null;
            for (JsonValue old : row.old().members()) {
                if (!old.isNull()
                        && isInKey(old.name())
                        && (old.isContainer()
                                || !old.text()
                                        .equals(row.values().get(old.name()).text()))) {
                    fields = fields == null ? new ArrayList<>(decoded.members()) : fields;
                    try {
                        fields.add(types.decode(old, comparedAsText.contains(old.name())));
                    } catch (Refusal invalid) {
                        return null;
                    }
                }
            }
            String former = fields == null ? null : keys.readableIfPresent(keyColumns, JsonValue.ofObject("", fields));
            return key.equals(former) ? null : former;
        }

        private boolean isInKey(String column) {
            String name = keys.columnName(column);
            for (String path : keyColumns) {
                if (path.startsWith(name) && (path.length() == name.length() || path.charAt(name.length()) == '.')) {
                    return true;
                }
            }
            return false;
        }

        private JsonValue decode() {
            List<JsonValue> columns = new ArrayList<>(row.values().members().size());
            for (JsonValue column : row.values().members()) {
                if (stream.shape().leavesFieldsOut()
                        && !reader.fieldFilter().mayKeep(column.name())
                        && !isInKey(column.name())) {
                    continue;
                }
                try {
                    if (Debezium.isPlaceholder(column)) {
                        unchanged.add(column.name());
                    } else {
                        columns.add(
                                column.isNull()
                                        ? column
                                        : types.decode(column, comparedAsText.contains(column.name())));
                    }
                } catch (Refusal refusal) {
                    if (essential.contains(column.name()) || isInKey(column.name())) {
                        undecoded = undecoded == null ? refusal : undecoded;
                    } else {
                        columns.add(OtherFields.undecodable(column.name(), refusal));
                    }
                }
            }
            if (envelope.operation() == Operation.SPARSE_UPDATE) {
                // Under output_nulls=false, Maxwell shows a column that has become null only among the old values.
                row.old().members().stream()
                        .filter(old -> row.values().get(old.name()).isAbsent())
                        .forEach(old -> columns.add(JsonValue.ofNull(old.name())));
            }
            return JsonValue.ofObject("", columns);
        }

        /**
         * Whether an id is one that Debezium puts in place of a value that PostgreSQL has not logged. Lines may be numbered from zero, so
         * their own id counts as a filler only beside a time that is one too.
         */
        private boolean hasFillerId(JsonValue fields) {
            List<StreamColumn> ids = layout.idColumns();
            String own =
                    RowReader.find(ids.get(ids.size() - 1).fields(), fields).text();
            JsonValue time = layout.timeCell() < 0
                    ? JsonValue.ABSENT
                    : RowReader.find(layout.columns().get(layout.timeCell()).fields(), fields);
            return FILLER_ID
                            .matcher(RowReader.find(ids.get(0).fields(), fields).text())
                            .matches()
                    || own.isEmpty()
                    || (FILLER_ID.matcher(own).matches()
                            && FILLER_TIME.matcher(time.text()).matches());
        }

        private Result result(Outcome outcome, long time, @Nullable RowChange change, @Nullable Refusal refusal) {
            return new Result(
                    new Change(
                            outcome,
                            envelope.table(),
                            stream.name(),
                            place,
                            time,
                            envelope.log().committedAt(),
                            envelope.operation() == Operation.SNAPSHOT,
                            change),
                    refusal);
        }
    }
}
