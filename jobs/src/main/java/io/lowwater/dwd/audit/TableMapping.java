package io.lowwater.dwd.audit;

import io.lowwater.LowwaterException;
import io.lowwater.config.ColumnType;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowFields;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.SourceDatabase;
import io.lowwater.dwd.source.SourceTable;
import io.lowwater.dwd.source.SourceValues;
import io.lowwater.dwd.source.TableReader;
import io.lowwater.dwd.source.ValueEquality;
import io.lowwater.dwd.source.ValueKind;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.postgres.PipelineSecret;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies a stream's settings to the rows of one source table, and compares the outcome with a stored row. */
final class TableMapping {
    private final SourceTable table;
    private final RowReader reader;
    private final StreamLayout layout;
    private final RowKeys keys;
    private final RowFields rowFields;
    private final PipelineSecret secret;
    private final SourceValues values;
    private final ValueEquality equality;
    private final TableReader tableReader;

    /** The primary key by which the stream's rows are stored. */
    private final List<String> keyColumns;

    private final boolean mustHash;
    private final boolean isKeyUnique;
    private final List<SourceColumn> selected;
    private final boolean[] isInKey;
    private final List<SourceColumn> uncompared;
    private final Map<String, ValueKind> kinds = new HashMap<>();

    /** The stored key is null until a change has named one. */
    TableMapping(
            Settings settings,
            RowReader reader,
            PipelineSecret secret,
            @Nullable List<String> storedKey,
            SourceDatabase source,
            SourceTable table) {
        this.table = table;
        this.reader = reader;
        this.secret = secret;
        layout = reader.layout();
        keys = new RowKeys(reader);
        rowFields = new RowFields(layout);
        values = new SourceValues(layout.stream().format());
        equality = new ValueEquality(settings.timeZone(layout.stream()));

        List<SourceColumn> columns = source.columns(table);
        List<String> primaryKey = source.primaryKey(table);
        List<String> named = layout.stream().primaryKey().isEmpty()
                ? primaryKey
                : layout.stream().primaryKey();
        keyColumns = storedKey != null
                ? storedKey
                : named.isEmpty()
                        ? keys.idFields()
                        : named.stream().map(keys::columnName).sorted().toList();
        mustHash = keys.mustHash(keyColumns);
        isKeyUnique = !primaryKey.isEmpty()
                && primaryKey.stream().map(keys::columnName).allMatch(keyColumns::contains);
        List<SourceColumn> inKey = columns.stream()
                .filter(column -> keyColumns.contains(keys.columnName(column.name()))
                        || keyColumns.stream().anyMatch(column::holds))
                .toList();
        Predicate<SourceColumn> isRead = column -> inKey.contains(column)
                || (column.kind() != ValueKind.UNKNOWN
                        && column.isLogged()
                        && reader.fieldFilter().mayKeep(column.name()));
        selected = columns.stream().filter(isRead).toList();
        uncompared = columns.stream()
                .filter(isRead.negate())
                .filter(column -> reader.fieldFilter().mayKeep(column.name()))
                .toList();
        isInKey = new boolean[selected.size()];
        for (int i = 0; i < isInKey.length; i++) {
            SourceColumn column = selected.get(i);
            isInKey[i] = inKey.contains(column);
            kinds.put(column.name(), column.kind());
            layout.columns().stream()
                    .filter(own -> !own.isComposite() && own.fields().contains(column.name()))
                    .flatMap(own -> own.fields().stream())
                    .forEach(name -> kinds.putIfAbsent(name, column.kind()));
        }
        if (inKey.isEmpty()) {
            throw new LowwaterException("the source's table " + table.name() + " has no column "
                    + String.join(" or ", keyColumns) + ", by which the rows of "
                    + layout.stream().relation() + " are stored; check the source's URL, and "
                    + layout.stream().prefix() + ".table");
        }
        List<SourceColumn> locators = primaryKey.isEmpty()
                ? inKey
                : primaryKey.stream()
                        .flatMap(name ->
                                columns.stream().filter(column -> column.name().equals(name)))
                        .toList();
        tableReader = new TableReader(source, table, selected, locators, !primaryKey.isEmpty());
    }

    SourceTable table() {
        return table;
    }

    TableReader reader() {
        return tableReader;
    }

    /** The columns that may be stored, and cannot be compared. */
    List<SourceColumn> uncompared() {
        return uncompared;
    }

    /** Whether the source sees to it that no two of its rows get one key. */
    boolean isKeyUnique() {
        return isKeyUnique;
    }

    /** Takes a row of the {@link #reader}. The time is the one after which a row's own counts as lying in the future. */
    SourceRow map(@Nullable String[] texts, long now) {
        List<JsonValue> members = new ArrayList<>(isInKey.length);
        for (int i = 0; i < isInKey.length; i++) {
            members.add(values.read(selected.get(i), texts[i], isInKey[i]));
        }
        JsonValue all = JsonValue.ofObject("", members);
        JsonValue fields =
                keys.withDerivedId(keyColumns, all, reader.fieldFilter().apply(all));
        RowReader.Result result = reader.read(fields, now, false);
        try {
            String text = keys.readable(keyColumns, all);
            long recordKey = keys.recordKey(keyColumns, text);
            return new SourceRow(
                    RowKeys.stored(secret, text, mustHash),
                    mustHash ? RowKeys.salted(secret, recordKey) : recordKey,
                    result,
                    fields,
                    texts);
        } catch (Refusal noKey) {
            return new SourceRow(
                    null,
                    0,
                    result.state() == State.LIVE ? new RowReader.Result(State.REFUSED, result.values(), noKey) : result,
                    fields,
                    texts);
        }
    }

    /**
     * The fields in which two live rows differ.
     *
     * @param undecided takes those of which that cannot be told, since they were stored without a schema and are still in Debezium's encoding
     */
    List<String> differences(Values source, Values stored, Consumer<String> undecided) {
        if (Arrays.equals(source.cells(), stored.cells())
                && source.misfits() == null
                && stored.misfits() == null
                && Objects.equals(source.leftOut(), stored.leftOut())) {
            return List.of();
        }
        JsonValue sourceFields = rowFields.of(source);
        JsonValue storedFields = rowFields.of(stored);
        Set<String> names = new TreeSet<>();
        Stream.of(sourceFields, storedFields)
                .flatMap(fields -> fields.members().stream())
                .forEach(field -> names.add(field.name()));
        uncompared.forEach(column -> names.remove(column.name()));
        names.remove(RowReader.DERIVED_ID);
        Set<String> different = new TreeSet<>();
        for (String name : names) {
            ValueKind kind = kinds.getOrDefault(name, ValueKind.JSON);
            JsonValue value = storedFields.get(name);
            if (!equality.holds(kind, sourceFields.get(name), value)) {
                (stored.lacksSchema() && mayBeEncoded(name, kind, value)
                                ? undecided
                                : (Consumer<String>) different::add)
                        .accept(name);
            }
        }
        for (int cell = 0; cell < source.cells().length && different.isEmpty(); cell++) {
            StreamColumn column = layout.columns().get(cell);
            String text = stored.cells()[cell];
            String key = text != null && column.isJoinKey() && text.startsWith(StreamLayout.NO_KEY) ? null : text;
            if ((column.role() == Role.ID || column.isJoinKey()) && !Objects.equals(source.cells()[cell], key)) {
                different.addAll(column.fields());
            }
        }
        return List.copyOf(different);
    }

    /** The row to store in the place of the given one, if any. It keeps what that has of the columns which cannot be read from the source. */
    Row mended(SourceRow row, @Nullable Row stored, LogPlace place) {
        Values mended = row.result().values();
        if (stored != null && layout.hasFields(stored) && !uncompared.isEmpty()) {
            mended = reader.read(
                            rowFields.completed(
                                    row.fields(),
                                    uncompared.stream().map(SourceColumn::name).toList(),
                                    stored.values()),
                            -1,
                            false)
                    .values();
        }
        // A partition's changes may come under its own name or under its parent's.
        String name = stored != null ? stored.table() : (table.isPartitioned() ? Row.UNKNOWN_TABLE : "") + table.name();
        return layout.row(
                Objects.requireNonNull(row.key()), name, row.result().state(), row.recordKey(), mended.copy(), place);
    }

    private boolean mayBeEncoded(String name, ValueKind kind, JsonValue stored) {
        boolean isDecoded = layout.columns().stream()
                .anyMatch(column -> column.fields().contains(name)
                        && column.type() != ColumnType.TEXT
                        && column.type() != ColumnType.JSONB);
        return !isDecoded
                && switch (kind) {
                    case DECIMAL, BITS -> !stored.isNull() && !stored.isNumber();
                    case DATE, TIME, TIMESTAMP, INTERVAL -> stored.isNumber() || stored.isArray();
                    default -> false;
                };
    }
}
