package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.EpochUnit;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Setting;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.ingest.Refusal.Reason;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link LateMessages} wrote, and skips another pipeline's. Anyone can produce to a topic, so a message is
 * checked like any other input.
 */
public final class LateDecoder<T> implements Decoder<T> {
    private static final long serialVersionUID = 1;
    private static final Times MILLIS = new Times(ZoneOffset.UTC, EpochUnit.MS);

    private final String pipelineId;
    private final Parser<T> parser;
    private transient @Nullable Json json;

    private interface Parser<T> extends Function<Json, T>, Serializable {}

    private LateDecoder(String pipelineId, Parser<T> parser) {
        this.pipelineId = pipelineId;
        this.parser = parser;
    }

    public static Decoder<LateReading> readings(String pipelineId) {
        return new LateDecoder<>(pipelineId, LateDecoder::reading);
    }

    public static Decoder<LateOrder> orders(String pipelineId) {
        return new LateDecoder<>(pipelineId, LateDecoder::order);
    }

    @Override
    public void decode(Message message, Outcomes<T> outcomes) {
        Batch.decode(message, this::element, outcomes);
    }

    private int element(Message message, byte[] bytes, int from, int to, int index, Outcomes<T> outcomes) {
        if (json == null) {
            json = new Json();
        }
        json.read(bytes, from, to);
        if (json.text(node(json, "pipeline")).equals(pipelineId)) {
            outcomes.accept(parser.apply(json));
        } else {
            outcomes.skip(message.position(index));
        }
        return 1;
    }

    private static LateReading reading(Json json) {
        double value = field("temperature").reading(json, node(json, "temperature"));
        long lateness = Math.min(whole(json, "lateness_ms"), Limits.LATEST_TIME - Limits.EARLIEST_TIME);
        return new LateReading(new Reading(id(json, "sensor_id"), time(json), value, position(json)), lateness);
    }

    private static LateOrder order(Json json) {
        OrderStream join = choice(json, "join", OrderStream.LINES, OrderStream.PAYMENTS);
        OrderStream stream = choice(json, "stream", OrderStream.ORDERS, join);
        Kind kind = choice(json, "kind", Kind.values());
        String orderId = id(json, "order_id");
        String id = stream == OrderStream.ORDERS ? "" : id(json, stream.idField());
        long timestamp = whole(json, "timestamp");
        if (kind == Kind.WITHDRAWAL) {
            return new LateOrder(join, OrderRecord.withdrawal(stream, orderId, id, timestamp, position(json)));
        }
        String label = optional(json, stream.labelField());
        return new LateOrder(
                join,
                new OrderRecord(
                        stream,
                        kind,
                        orderId,
                        id,
                        time(json),
                        label == null ? null : Texts.label(stream.labelField(), label),
                        decimal(json, "quantity"),
                        decimal(json, stream.amountField()),
                        extra(optional(json, "extra")),
                        timestamp,
                        position(json)));
    }

    private static @Nullable String extra(@Nullable String text) {
        if (text == null) {
            return null;
        }
        byte[] bytes = text.getBytes(UTF_8);
        Json extra = new Json();
        extra.read(bytes, 0, bytes.length);
        return Extras.of(extra, Json.ROOT, node -> false, Columns.PLAIN);
    }

    private static Position position(Json json) {
        return new Position(
                small(json, "generation"), small(json, "partition"), whole(json, "offset"), small(json, "index"));
    }

    private static String id(Json json, String name) {
        return field(name).id(json, node(json, name));
    }

    private static long time(Json json) {
        return field("ts").time(MILLIS, json, node(json, "ts"));
    }

    private static @Nullable BigDecimal decimal(Json json, String name) {
        int node = json.get(Json.ROOT, name);
        if (json.isNull(node)) {
            return null;
        }
        BigDecimal usual = FastNumbers.decimal(json, node);
        return usual != null ? usual : Numbers.decimal(name, json.text(node));
    }

    private static int small(Json json, String name) {
        long value = whole(json, name);
        if (value < 0 || value > Integer.MAX_VALUE) {
            throw foreign(name);
        }
        return (int) value;
    }

    private static long whole(Json json, String name) {
        int node = node(json, name);
        long usual = FastNumbers.whole(json, node);
        try {
            return usual != FastNumbers.UNUSUAL ? usual : Long.parseLong(json.text(node));
        } catch (NumberFormatException e) {
            throw foreign(name);
        }
    }

    @SafeVarargs
    private static <E extends Enum<E>> E choice(Json json, String name, E... choices) {
        String word = json.text(node(json, name));
        for (E choice : choices) {
            if (Setting.word(choice).equals(word)) {
                return choice;
            }
        }
        throw foreign(name);
    }

    private static @Nullable String optional(Json json, String name) {
        int node = json.get(Json.ROOT, name);
        return json.isNull(node) ? null : json.text(node);
    }

    private static int node(Json json, String name) {
        int node = json.get(Json.ROOT, name);
        if (json.isNull(node)) {
            throw foreign(name);
        }
        return node;
    }

    private static Field field(String name) {
        return new Field(name, "");
    }

    private static Refusal foreign(String name) {
        return Reason.MALFORMED.because(
                name + " is missing or invalid; only the jobs write to a late topic, so send records to their own");
    }
}
