package io.lowwater.orders.changedata;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.ColumnTypes;
import io.lowwater.format.envelope.Debezium;
import io.lowwater.format.envelope.Envelope;
import io.lowwater.format.envelope.Envelope.Operation;
import io.lowwater.format.envelope.UntypedDebezium;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.changedata.SourceChange.Effect;
import io.lowwater.orders.changedata.SourceChange.Outcome;
import io.lowwater.orders.changedata.SourceChange.RowChange;
import io.lowwater.orders.fields.FieldFilter;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one row of an envelope for one stream: its key, its decoded columns, and whether it is a record. */
final class RowChangeReader {
    private final StreamColumns stream;
    private final ColumnTypes untyped;

    /** Whether the topic has only dimensions, whose rows have no time. Kafka's then tells how far the topic has been read. */
    private final boolean usesKafkaTime;

    /** The change, and the cause if it is refused. */
    record Result(SourceChange change, @Nullable Refusal refusal) {}

    RowChangeReader(Settings settings, StreamSettings stream) {
        this.stream = new StreamColumns(settings, stream);
        untyped = new UntypedDebezium(settings.orders(), stream);
        usesKafkaTime = settings.dwd().hasOnlyDimensions(stream.topic());
    }

    Result read(Envelope envelope, Envelope.Row row, LogPlace place, Supplier<byte[]> payload) {
        return new OneRow(envelope, row, place).read(() -> fieldFilter().payload(row.values(), payload));
    }

    FieldFilter fieldFilter() {
        return stream.reader().fieldFilter();
    }

    /** The reading of one row, as far as it has come. */
    private final class OneRow {
        private final Envelope envelope;
        private final Envelope.Row row;
        private final LogPlace place;
        private final ColumnTypes types;
        private List<String> keyColumns = List.of();
        private boolean keyIsKnown;

        /** The first column that could not be decoded. It refuses the row only if the filter keeps that. */
        private @Nullable Refusal undecoded;

        private long time = Times.NONE;
        private @Nullable RowChange change;

        OneRow(Envelope envelope, Envelope.Row row, LogPlace place) {
            this.envelope = envelope;
            this.row = row;
            this.place = place;
            types = Objects.requireNonNullElse(envelope.types(), untyped);
        }

        Result read(Supplier<byte[]> payload) {
            try {
                if (!row.values().isObject()) {
                    throw Reason.BAD_ENVELOPE.because("the message holds no row; check orders.format");
                }
                keyColumns = stream.primaryKey(envelope.keyColumns(), row.values());
                keyIsKnown = !keyColumns.isEmpty();
                keyColumns = keyIsKnown ? keyColumns : stream.ids();
                return result(envelope.operation() == Operation.DELETE ? delete() : write(payload), null);
            } catch (Refusal refusal) {
                return result(Outcome.REFUSED, refusal);
            }
        }

        /** Under PostgreSQL's default replica identity, only the primary key of a deleted row is true. */
        private Outcome delete() {
            JsonValue values = decode(row.values()).asObject();
            if (!keyIsKnown && envelope.log().mayLackOldValues() && stream.hasFillerId(values)) {
                throw stream.unknownKey(
                        "the delete has fillers in place of the row's ids, and nothing names its primary key");
            }
            change = change(Effect.DELETE, values, null, null);
            return Outcome.READ;
        }

        private Outcome write(Supplier<byte[]> payload) {
            RowImage image = decode(row.values());
            if (envelope.operation() == Operation.SPARSE_UPDATE) {
                // Under output_nulls=false, Maxwell shows a column that has become null only among the old values.
                row.old().members().stream()
                        .filter(old -> row.values().get(old.name()).isAbsent())
                        .forEach(old -> image.columns().put(old.name(), JsonValue.ofNull(old.name())));
            }
            JsonValue withKey = image.asObject();
            byte[] stored = stream.stored(image);
            JsonValue values = image.asObject();
            Effect effect = effect(image, values);
            boolean isOpen = effect == Effect.COMPLETE && !stream.decides(values);
            boolean passes = isOpen || stream.reader().keeps(values);
            try {
                boolean needsRow = effect == Effect.COMPLETE || effect == Effect.REPLACE_KNOWN;
                boolean isWhole = undecoded == null
                        && (effect == Effect.COMPLETE || image.unchanged().isEmpty());
                change = change(effect, withKey, isWhole ? stored : null, needsRow ? payload.get() : null);
            } catch (Refusal noKey) {
                if (passes) {
                    throw noKey;
                }
            }
            if (undecoded != null && (passes || !stream.decides(values))) {
                throw change == null || change.identity() == null
                        ? undecoded
                        : undecoded.of(change.identity().orderId());
            }
            if (passes
                    && envelope.operation() == Operation.INSERT
                    && !image.unchanged().isEmpty()) {
                throw Reason.PARTIAL_ROW.because(
                        "the row has a new primary key, and PostgreSQL has not logged its long value of "
                                + String.join(", ", image.unchanged())
                                + "; set REPLICA IDENTITY FULL on the table, and take a new snapshot");
            }
            if (passes && !isOpen) {
                OrderRecord record =
                        stream.reader().row(OrderRecord.ROW_KEY, values, place.timestamp(), place.position());
                // This refuses a row whose join key is invalid.
                stream.reader().copies(record, values);
                time = !record.stream().isDimension()
                        ? record.ts()
                        : usesKafkaTime ? Math.max(0, place.timestamp()) : Times.NONE;
            }
            return passes ? Outcome.READ : Outcome.FILTER;
        }

        private Effect effect(RowImage image, JsonValue values) {
            if (!image.unchanged().isEmpty() && envelope.operation() != Operation.INSERT) {
                return Effect.COMPLETE;
            }
            return switch (envelope.operation()) {
                case SPARSE_UPDATE -> stream.decides(values) ? Effect.MERGE : Effect.COMPLETE;
                case UPDATE ->
                    !keyIsKnown
                                    && envelope.log().mayLackOldValues()
                                    && row.old().isNull()
                                    && keyColumns.size() > 1
                            ? Effect.REPLACE_KNOWN
                            : Effect.REPLACE;
                default -> Effect.INSERT;
            };
        }

        private RowChange change(Effect effect, JsonValue values, byte @Nullable [] image, byte @Nullable [] payload) {
            if (keyColumns.stream().anyMatch(column -> values.find(column).isAbsent())) {
                if (undecoded != null) {
                    throw undecoded;
                }
                if (!keyIsKnown && effect != Effect.INSERT) {
                    throw stream.unknownKey("the change lacks " + String.join(" or ", keyColumns)
                            + ", and nothing names the row's primary key");
                }
            }
            String key = stream.readableKey(keyColumns, values);
            long recordKey = stream.recordKey(keyColumns, values);
            return new RowChange(
                    effect,
                    keyColumns.toArray(String[]::new),
                    key,
                    stream.hashesKey(keyColumns),
                    effect == Effect.DELETE ? null : otherKey(key, values, decodedKey(row.old())),
                    otherKey(
                            key,
                            values,
                            row.values().members().stream()
                                    .filter(column -> stream.isIdOrLabel(column.name()))
                                    .toList()),
                    recordKey,
                    stream.identity(values, recordKey),
                    image,
                    payload);
        }

        /** The key that the row has with some columns replaced, or null if that is the same, or is none that a row can have had. */
        private @Nullable String otherKey(String key, JsonValue values, List<JsonValue> replaced) {
            List<JsonValue> differing = replaced.stream()
                    .filter(column -> isInKey(column)
                            && (column.isContainer()
                                    || !column.text()
                                            .equals(values.get(column.name()).text())))
                    .toList();
            if (differing.isEmpty()) {
                return null;
            }
            try {
                String other = stream.readableKey(
                        keyColumns,
                        JsonValue.ofObject(
                                "",
                                Stream.concat(values.members().stream(), differing.stream())
                                        .toList()));
                return other.equals(key) ? null : other;
            } catch (Refusal invalid) {
                return null;
            }
        }

        private List<JsonValue> decodedKey(JsonValue old) {
            try {
                return old.members().stream()
                        .filter(column -> isInKey(column) && !column.isNull())
                        .map(this::decodeColumn)
                        .toList();
            } catch (Refusal invalid) {
                return List.of();
            }
        }

        private boolean isInKey(JsonValue column) {
            return keyColumns.contains(column.name())
                    || keyColumns.stream().anyMatch(path -> path.startsWith(column.name() + "."));
        }

        private RowImage decode(JsonValue values) {
            RowImage image = RowImage.of(List.of());
            for (JsonValue column : values.members()) {
                if (!fieldFilter().mayKeep(column.name()) && !isInKey(column)) {
                    continue;
                }
                try {
                    if (Debezium.isPlaceholder(column)) {
                        image.unchanged().add(column.name());
                    } else {
                        image.columns().put(column.name(), column.isNull() ? column : decodeColumn(column));
                    }
                } catch (Refusal refusal) {
                    undecoded = undecoded == null ? refusal : undecoded;
                }
            }
            return image;
        }

        private JsonValue decodeColumn(JsonValue column) {
            return types.decode(column, stream.isIdOrLabel(column.name()));
        }

        private Result result(Outcome outcome, @Nullable Refusal refusal) {
            return new Result(
                    new SourceChange(
                            outcome, envelope.table(), stream.settings().id(), place, time, change),
                    refusal);
        }
    }
}
