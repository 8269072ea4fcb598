package io.lowwater.dwd.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.dwd.fields.Cells;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.dwd.fields.OtherFields;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads a stream's {@link Values} from the fields of a record, which must have passed its {@link #fieldFilter}. {@link RowFields} is the inverse. */
public final class RowReader {
    /** The member in which a decoder gives the id that it has made from the primary key. A field with the id goes before it. */
    public static final String DERIVED_ID = FieldFilter.DERIVED_ID;

    /** Stands for a value that was too large to store. PostgreSQL cannot hold a NUL, so it is left out again wherever it goes. */
    public static final String LEFT_OUT = "\0 too large";

    private final StreamLayout layout;
    private final StreamSettings stream;
    private final FieldFilter fieldFilter;
    private final Times times;
    private final long maxFuture;
    private final boolean needsTime;

    /** What a record's fields make: a live row, one that fails the filter, or one that is refused for the given cause. */
    public record Result(
            State state, Values values, @Nullable Refusal refusal) {}

    public RowReader(Settings settings, StreamSettings stream) {
        this(settings, stream, settings.dwd().needsTime(stream));
    }

    private RowReader(Settings settings, StreamSettings stream, boolean needsTime) {
        this.stream = stream;
        this.needsTime = needsTime;
        layout = StreamLayout.of(settings.dwd(), stream);
        fieldFilter = new FieldFilter(settings.dwd(), stream);
        times = settings.orders().epochUnit().times(settings.timeZone(stream));
        maxFuture = settings.maxFuture().toMillis();
    }

    /** A reader for rows that are stored already. Those stay when a join gains a bound, even if they have no time. */
    public static RowReader ofStored(Settings settings, StreamSettings stream) {
        return new RowReader(settings, stream, false);
    }

    public StreamLayout layout() {
        return layout;
    }

    public FieldFilter fieldFilter() {
        return fieldFilter;
    }

    /** Applies the filter, and then reads the fields. The timestamp is Kafka's, or negative if a time may lie in the future. */
    public Result read(JsonValue fields, long timestamp, boolean lacksSchema) {
        if (!passesFilter(fields)) {
            return new Result(State.WITHHELD, unread(fields, lacksSchema), null);
        }
        try {
            return new Result(State.LIVE, values(fields, timestamp, lacksSchema), null);
        } catch (Refusal refusal) {
            Values unread = unread(fields, lacksSchema);
            return new Result(
                    State.REFUSED, unread, unread.firstId().isEmpty() ? refusal : refusal.of(unread.firstId()));
        }
    }

    public boolean passesFilter(JsonValue fields) {
        RowFilter filter = stream.filter();
        return filter == null || unpadded(fields.find(filter.field())).passes(filter);
    }

    /** Reads every column, or throws a {@link Refusal}. A value that does not fit its typed column costs only its own cell. */
    public Values values(JsonValue fields, long timestamp, boolean lacksSchema) {
        List<StreamColumn> columns = layout.columns();
        @Nullable String[] cells = new String[columns.size()];
        List<JsonValue> used = new ArrayList<>(cells.length);
        Map<Integer, JsonValue> typed = new HashMap<>(0);
        for (int cell = 0; cell < cells.length; cell++) {
            StreamColumn column = columns.get(cell);
            JsonValue given = column.role() == Role.ID ? JsonValue.ABSENT : find(column.fields(), fields);
            switch (column.role()) {
                case ID -> cells[cell] = id(column, fields, used);
                case TIME -> cells[cell] = time(column, given, timestamp);
                case STANDARD -> cells[cell] = standard(column, given);
                case TYPED -> typed.put(cell, given);
                case LEFT_KEY, RIGHT_KEY ->
                    cells[cell] = column.isComposite() ? compositeKey(column, fields) : joinKey(column, given);
                case EXTRA -> {}
            }
            if (!column.isJoinKey()) {
                used.add(given);
            }
        }
        String misfits = typed.isEmpty() ? null : readTyped(typed, cells);
        if (stream.hasEvents()) {
            cells[layout.extraCell()] = OtherFields.of(fields, used);
            return new Values(cells, misfits, null, false, false);
        }
        return withOtherFields(cells, misfits, fields, used, lacksSchema);
    }

    /** The values of a row that is not live: its ids if they are valid, and all its other fields unread. */
    public Values unread(JsonValue fields, boolean lacksSchema) {
        List<JsonValue> used = new ArrayList<>();
        Values values = withOtherFields(ids(fields, used), null, fields, used, lacksSchema);
        return values.cells()[layout.extraCell()] == null ? values.with(layout.extraCell(), "{}") : values;
    }

    /** The values of a row of which nothing is to be kept but its ids. */
    public Values idsOnly(JsonValue fields) {
        return new Values(ids(fields, new ArrayList<>()), null, null, false, false);
    }

    /** Says what is wrong with the first of the values that did not fit their typed columns. */
    public Refusal misfit(String misfits) {
        JsonValue given =
                JsonSelection.EVERYTHING.read(misfits.getBytes(UTF_8)).members().get(0);
        String cure = ". The row is stored with a null there; correct the value, or give the column another type";
        JsonValue undecodable = given.get(OtherFields.UNDECODABLE);
        if (undecodable.isString()) {
            return Reason.BAD_COLUMN.because(undecodable.text() + ". The row is stored with a null there");
        }
        try {
            for (StreamColumn column : stream.typedColumns()) {
                if (column.name().equals(given.name()) && !given.text().equals(LEFT_OUT)) {
                    Cells.of(column, given, times);
                }
            }
        } catch (Refusal refusal) {
            return Reason.BAD_COLUMN.because(refusal.detail() + cure);
        }
        return Reason.BAD_COLUMN.because(
                "the column " + given.name() + " is too large, since a row's typed columns may take "
                        + Limits.COLUMNS_BYTES / 1024 + " KiB together. The row is stored with a null there");
    }

    /** Of the fields, the first that has a value, or else the first that is null. */
    public static JsonValue find(List<String> names, JsonValue fields) {
        JsonValue found = JsonValue.ABSENT;
        for (int i = 0; i < names.size() && found.isNull(); i++) {
            JsonValue value = fields.find(names.get(i));
            found = found.isAbsent() || !value.isNull() ? value : found;
        }
        return found;
    }

    /** A value as an id or a join key, or a {@link Refusal}. A number loses the zeros after its point, so that it equals the same integer elsewhere. */
    public String comparable(Field field, JsonValue value) {
        boolean isFraction =
                value.isNumber() && !value.isLong() && !value.text().matches("-?\\d+");
        return isFraction ? field.key(value) : field.id(unpadded(value));
    }

    /** An id that is made of several fields. Commas separate them, and a backslash escapes one within a field. */
    public String compositeId(List<String> names, JsonValue fields) {
        StringJoiner id = new StringJoiner(",");
        Field whole = new Field(
                String.join(" with ", names),
                stream.declaration().fieldSetting(stream.declaration().idField()));
        for (String name : names) {
            String part = comparable(new Field(name, whole.setting()), fields.find(name));
            id.add(names.size() == 1 ? part : RowKeys.escaped(part));
        }
        return whole.label(id.toString());
    }

    /** The event time of a field, or a {@link Refusal}. */
    long time(StreamColumn column, JsonValue given) {
        return field(column, given).time(times, given);
    }

    JsonValue unpadded(JsonValue value) {
        String text = stream.ignoresPadding() && value.isString() ? value.text() : "";
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return end == text.length() ? value : JsonValue.ofString(value.name(), text.substring(0, end));
    }

    private @Nullable String[] ids(JsonValue fields, List<JsonValue> used) {
        @Nullable String[] cells = new String[layout.columns().size()];
        try {
            for (int cell = 0; cell < layout.idColumns().size(); cell++) {
                cells[cell] = id(layout.columns().get(cell), fields, used);
            }
        } catch (Refusal invalid) {
            // The field stays among the others, in case a later update corrects it.
        }
        return cells;
    }

    private String id(StreamColumn column, JsonValue fields, List<JsonValue> used) {
        if (column.isComposite()) {
            return compositeId(column.fields(), fields);
        }
        JsonValue given = find(column.fields(), fields);
        if (given.isAbsent() && column.name().equals(stream.declaration().idField())) {
            given = fields.get(DERIVED_ID);
        }
        String id = comparable(field(column, given), given);
        used.add(given);
        return id;
    }

    private @Nullable String time(StreamColumn column, JsonValue given, long timestamp) {
        if (!needsTime && Cells.isNoValue(column.type(), given)) {
            return null;
        }
        long time = time(column, given);
        field(column, given).checkNotFuture(time, timestamp, maxFuture);
        return Long.toString(time);
    }

    private static @Nullable String standard(StreamColumn column, JsonValue given) {
        if (Cells.isNoValue(column.type(), given)) {
            return null;
        }
        Field field = field(column, given);
        if (column.type() != ColumnType.TEXT) {
            return field.decimal(given).toPlainString();
        }
        if (given.isContainer()) {
            throw Reason.BAD_TEXT.because(field.path() + " is " + given.text() + "; expected text or a number");
        }
        return field.label(given.text());
    }

    /** The join key, or null if it is missing, null or blank. A field with a typed column is compared as a value of that type. */
    private @Nullable String joinKey(StreamColumn column, JsonValue given) {
        JsonValue value = given;
        for (StreamColumn typed : layout.columns()) {
            if (typed.role() == Role.TYPED
                    && typed.type() != ColumnType.TEXT
                    && typed.fields().equals(column.fields())) {
                value = converted(typed, given);
            }
        }
        Field field = field(column, given);
        if (value.isContainer() || value.text().startsWith(StreamLayout.NO_KEY)) {
            throw Reason.BAD_ID.because(field.path() + " is " + Refusal.quote(value.text())
                    + "; expected text or a number, or another " + field.setting());
        }
        return value.text().isBlank()
                ? null
                : value.isNumber()
                        ? comparable(field, value)
                        : field.label(unpadded(value).text());
    }

    /** A join key of several fields has the form of such an id. As in SQL, it is null if one of them is. */
    private @Nullable String compositeKey(StreamColumn column, JsonValue fields) {
        boolean lacksPart = column.fields().stream()
                .anyMatch(name -> fields.find(name).text().isBlank());
        return lacksPart ? null : compositeId(column.fields(), fields);
    }

    private JsonValue converted(StreamColumn typed, JsonValue given) {
        try {
            String cell = Cells.of(typed, given, times);
            return cell == null ? JsonValue.ABSENT : Cells.value(typed.type(), "", cell);
        } catch (Refusal misfit) {
            return given;
        }
    }

    /** Fills the cells of the typed columns. Returns the values that do not fit, among which are the largest if all together are too large. */
    private @Nullable String readTyped(Map<Integer, JsonValue> given, @Nullable String[] cells) {
        SortedMap<Integer, JsonValue> misfits = new TreeMap<>();
        Map<Integer, String> texts = new HashMap<>();
        given.forEach((cell, value) -> {
            try {
                cells[cell] = Cells.of(layout.columns().get(cell), value, times);
                texts.put(cell, Objects.requireNonNullElse(cells[cell], ""));
            } catch (Refusal misfit) {
                misfits.put(cell, value);
                texts.put(cell, new String(value.toJson(), UTF_8));
            }
        });
        for (int cell : OtherFields.largestBeyond(texts, Limits.COLUMNS_BYTES)) {
            cells[cell] = null;
            misfits.put(cell, JsonValue.ofString("", LEFT_OUT));
        }
        List<JsonValue> named = new ArrayList<>();
        misfits.forEach((cell, value) ->
                named.add(value.named(layout.columns().get(cell).name())));
        return named.isEmpty() ? null : new String(JsonValue.ofObject("", named).toJson(), UTF_8);
    }

    /** A source row counts even if some of its other fields cannot be stored. */
    private Values withOtherFields(
            @Nullable String[] cells,
            @Nullable String misfits,
            JsonValue fields,
            List<JsonValue> used,
            boolean lacksSchema) {
        JsonValue derivedId = fields.get(DERIVED_ID);
        boolean hasDerivedId = !derivedId.isAbsent() && used.contains(derivedId);
        used.add(derivedId);
        List<JsonValue> leftOut = new ArrayList<>(0);
        cells[layout.extraCell()] =
                OtherFields.storable(fields, used, name -> leftOut.add(JsonValue.ofString("", name)));
        return new Values(
                cells,
                misfits,
                leftOut.isEmpty()
                        ? null
                        : new String(JsonValue.ofArray("", leftOut).toJson(), UTF_8),
                lacksSchema,
                hasDerivedId);
    }

    /** Names the field that the value was found under, for a refusal. */
    private static Field field(StreamColumn column, JsonValue given) {
        List<String> names = column.fields();
        return new Field(
                names.size() == 1 ? names.get(0) : given.isAbsent() ? String.join(" or ", names) : given.name(),
                column.setting());
    }
}
