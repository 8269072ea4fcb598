package io.lowwater.dwd.store;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.dwd.decode.Change.RowChange;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowFields;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.postgres.PipelineSecret;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a change does to one stream's rows. It touches no database. */
final class ChangeRules {
    private final StreamSettings stream;
    private final RowReader reader;
    private final StreamLayout layout;
    private final RowKeys keys;
    private final RowFields rowFields;
    private final PipelineSecret secret;

    /**
     * Where a change's row is stored.
     *
     * @param forms the forms that its key may have been stored in, today's first. Adding or removing {@code keep} or {@code drop} can change the form.
     * @param formerForms those of the key that an update has taken from the row, if it has
     */
    record Target(Change change, RowChange row, List<String> forms, List<String> formerForms, long recordKey) {}

    /**
     * What limits the rows that changes can make, and where their dead letters go.
     *
     * @param horizon the time behind which rows have been pruned, or {@link Times#NONE}
     * @param behindHorizon takes the letters of the rows that lie behind it
     */
    record Context(List<Floor> floors, long horizon, List<DeadLetter> letters, List<DeadLetter> behindHorizon) {
        Context(List<Floor> floors, long horizon) {
            this(floors, horizon, new ArrayList<>(), new ArrayList<>());
        }
    }

    ChangeRules(RowReader reader, PipelineSecret secret) {
        this.reader = reader;
        this.secret = secret;
        layout = reader.layout();
        stream = layout.stream();
        keys = new RowKeys(reader);
        rowFields = new RowFields(layout);
    }

    /** Whether the change names a primary key that the stored rows must get first. */
    static boolean namesNewKey(Change.Key key, StreamState state) {
        List<String> current = state.keyColumns();
        return key.columns().length > 0
                && (current == null
                        || (key.isNamed()
                                && !current.equals(Arrays.asList(key.columns()))
                                && !state.earlierKeys().contains(String.join(",", key.columns()))));
    }

    /** A change that names an earlier primary key, or none, goes by the current one if it has those columns. */
    Target locate(Change change, RowChange row, StreamState state) {
        Change.Key key = row.key();
        if (row.effect() == Effect.EVENT) {
            return new Target(change, row, List.of(key.text()), List.of(), key.recordKey());
        }
        List<String> current = state.keyColumns();
        if (current != null && key.columns().length > 0 && !current.equals(Arrays.asList(key.columns()))) {
            String text = keys.readableIfPresent(current, fieldsOf(row));
            key = text == null
                    ? key
                    : new Change.Key(
                            key.columns(), true, keys.mustHash(current), text, null, keys.recordKey(current, text));
        }
        String former = key.formerText();
        return new Target(
                change,
                row,
                forms(key, key.text(), state),
                former == null ? List.of() : forms(key, former, state),
                key.mustHash() ? RowKeys.salted(secret, key.recordKey()) : key.recordKey());
    }

    /** The row of a plain record. */
    Row event(Target target) {
        return layout.row(
                target.forms.get(0),
                Row.EVENT,
                State.LIVE,
                target.recordKey,
                target.row.values(),
                target.change.place());
    }

    void apply(Target target, RowSet rows, Context context) {
        if (target.row.effect() == Effect.EVENT) {
            Row event = event(target);
            if (!isPruned(event, context) || rows.find(event.key(), Row.EVENT) != null) {
                rows.putEvent(event);
            } else {
                refuseBehindHorizon(target, event, context);
            }
            return;
        }
        Row underFormerKey = target.formerForms.isEmpty() ? null : leaveKey(target, rows);
        Row known = find(rows, target.forms, target);
        if (known != null && !lacks(known, target.change)) {
            rows.repeat(known);
            return;
        }
        Row base = underFormerKey != null && layout.hasFields(underFormerKey) ? underFormerKey : known;
        if (target.row.effect() == Effect.COMPLETE && base != null && base.state() == State.DELETED) {
            // Only a connector that sends changes again updates a deleted row, and the delete will come again too.
            return;
        }
        Refusal obstacle = target.change.outcome() == Outcome.READ ? obstacle(target.row, base) : null;
        if (obstacle != null) {
            context.letters.add(letter(target, obstacle));
            return;
        }
        if (base != null && replacesAnotherRow(target, base, context)) {
            context.letters.add(letter(
                    target,
                    keys.unknownKey("the insert has replaced another row with the same "
                            + String.join(" and ", target.row.key().columns())
                            + ", which is right only if that row was truncated or its delete was lost")));
        }
        Row next = next(target, known, base, context);
        if (base == null && next.isLive() && isPruned(next, context)) {
            refuseBehindHorizon(target, next, context);
        } else {
            rows.replace(
                    known, context.floors.stream().anyMatch(floor -> floor.ends(next)) ? layout.withheld(next) : next);
        }
    }

    /** Whether a row that is not stored lies behind the horizon. One without a time goes by Kafka's timestamp, and a dimension is never pruned. */
    boolean isPruned(Row row, Context context) {
        return context.horizon != Times.NONE && !stream.isDimension() && age(row) < context.horizon;
    }

    private static boolean lacks(Row row, Change change) {
        return row.place().lacks(change.place(), change.committedAt());
    }

    private long age(Row row) {
        long time = layout.time(row.values());
        return time == Times.NONE ? row.place().timestamp() : time;
    }

    private void refuseBehindHorizon(Target target, Row row, Context context) {
        context.behindHorizon.add(letter(target, Refusal.behindHorizon(age(row), context.horizon)));
    }

    private Row next(Target target, @Nullable Row known, @Nullable Row base, Context context) {
        RowChange change = target.row;
        LogPlace place = target.change.place().after(known == null ? null : known.place());
        State state = change.state();
        Values values = change.values();
        if (change.effect() == Effect.DELETE && known != null) {
            values = layout.idsOf(known.values());
        } else if ((change.effect() == Effect.MERGE || change.effect() == Effect.COMPLETE)
                && base != null
                && layout.hasFields(base)) {
            JsonValue fields = rowFields.completed(change.parsedFields(), List.of(change.unchanged()), base.values());
            if (base.place().isMended()
                    && fields.members().size() > change.parsedFields().members().size()) {
                // The row still has values that no message may have had.
                place = place.mended(base.place().mendedAt());
            }
            if (known != null && !known.equals(base) && layout.hasFields(known)) {
                // When a change of the key is sent again, only the row under the new key is still whole.
                fields = rowFields.completed(fields, List.of(change.unchanged()), known.values());
            }
            RowReader.Result merged = reader.read(
                    reader.fieldFilter().apply(fields), target.change.place().timestamp(), values.lacksSchema());
            state = merged.state();
            values = merged.values();
            if (merged.refusal() != null && target.change.outcome() == Outcome.READ) {
                context.letters.add(letter(
                        target,
                        Reason.PARTIAL_ROW.because("merged with the stored row, the update is no record: "
                                + merged.refusal().detail())));
            }
        } else if (change.effect() == Effect.COMPLETE) {
            values = layout.idsOf(values);
        }
        String table = target.change.table().toString();
        return layout.row(
                target.forms.get(0),
                table.isEmpty() && known != null ? known.table() : table,
                state,
                target.recordKey,
                values,
                place);
    }

    /** Why the change cannot be applied to what is stored, or null if it can. */
    private @Nullable Refusal obstacle(RowChange change, @Nullable Row base) {
        if (change.effect() == Effect.COMPLETE && (base == null || !layout.hasFields(base))) {
            return Reason.PARTIAL_ROW.because(
                    "the change lacks the columns that it left as they were, and no earlier version of the row is stored; "
                            + "set REPLICA IDENTITY FULL in PostgreSQL or binlog_row_image=FULL in MySQL, and run `lowwater verify --source --repair`");
        }
        if (change.effect() == Effect.REPLACE_KNOWN && base == null) {
            return keys.unknownKey(
                    "the update has no old values and no row has its ids, so it may have moved the row from others");
        }
        return null;
    }

    /** Whether an insert takes the key of a live row with another id. Debezium's {@code message.key.columns} can make such a key, which is not the table's primary key. */
    private boolean replacesAnotherRow(Target target, Row base, Context context) {
        RowChange change = target.row;
        int ownId = layout.idColumns().size() - 1;
        return change.effect() == Effect.INSERT
                && change.state() == State.LIVE
                && base.isLive()
                && stream.format() == OrderSettings.Format.DEBEZIUM
                && stream.primaryKey().isEmpty()
                && Collections.disjoint(
                        List.of(change.key().columns()),
                        layout.columns().get(ownId).fields())
                && !Objects.equals(base.values().cells()[ownId], change.values().cells()[ownId])
                && !target.change.place().precedesInSource(base.place())
                && context.floors.stream().noneMatch(floor -> floor.ends(base));
    }

    /** Ends the row under the key that an update has taken from it. Returns what it was, unless a later change has come first. */
    private @Nullable Row leaveKey(Target target, RowSet rows) {
        Row old = find(rows, target.formerForms, target);
        if (old != null && !lacks(old, target.change)) {
            return null;
        }
        Values ids = old == null ? reader.idsOnly(JsonValue.ABSENT) : layout.idsOf(old.values());
        LogPlace place = target.change.place().after(old == null ? null : old.place());
        rows.replace(
                old,
                layout.row(
                        target.formerForms.get(0),
                        target.change.table().toString(),
                        State.DELETED,
                        target.recordKey,
                        ids,
                        place));
        return old;
    }

    /**
     * The stored row that a change is of. That is the one in its own table. Failing that, it is one with the same ids in another table,
     * as after a rename, or any one where either table is unknown.
     */
    private @Nullable Row find(RowSet rows, List<String> forms, Target target) {
        String table = target.change.table().toString();
        List<Row> sameKey = forms.size() == 1
                ? rows.withKey(forms.get(0))
                : forms.stream().flatMap(form -> rows.withKey(form).stream()).toList();
        for (Row row : sameKey) {
            if (row.table().equals(table)) {
                return row;
            }
        }
        Values own = target.row.values();
        return sameKey.isEmpty()
                ? null
                : sameKey.stream()
                        .filter(row -> table.isEmpty()
                                || row.hasUnknownTable()
                                || (!own.firstId().isEmpty() && layout.hasSameIds(row.values(), own)))
                        .max(Comparator.comparing(
                                        (Row row) -> row.values().firstId().equals(own.firstId()))
                                .thenComparingLong(row -> row.place().timestamp()))
                        .orElse(null);
    }

    private List<String> forms(Change.Key key, String text, StreamState state) {
        String today = RowKeys.stored(secret, text, key.mustHash());
        boolean mayDiffer = key.recordKey() != Row.ROW_KEY && (key.mustHash() || state.mayHaveHashedKeys());
        return mayDiffer ? List.of(today, RowKeys.stored(secret, text, !key.mustHash())) : List.of(today);
    }

    private JsonValue fieldsOf(RowChange change) {
        return change.fields() != null ? change.parsedFields() : rowFields.of(change.values());
    }

    private DeadLetter letter(Target target, Refusal why) {
        String id = target.row.values().firstId();
        byte[] payload = JsonValue.ofObject(
                        "",
                        fieldsOf(target.row).members().stream()
                                .filter(field -> !field.name().equals(RowReader.DERIVED_ID))
                                .toList())
                .toJson();
        return (id.isEmpty() ? why : why.of(id))
                .letter(stream.topic(), target.change.place().position(), payload)
                .shortened();
    }
}
