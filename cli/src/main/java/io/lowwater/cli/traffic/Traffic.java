package io.lowwater.cli.traffic;

import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.kafka.ReadingMessage;
import io.lowwater.config.EpochUnit;
import io.lowwater.config.IdTemplate;
import io.lowwater.config.Measure;
import io.lowwater.config.ReadingSource;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Times;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Seeded readings and orders, in the order in which they would arrive. */
public final class Traffic {
    private static final List<String> METHODS = List.of("card", "card", "wallet", "transfer");
    private static final int SKUS = 50;
    private static final int USERS = 10_000;
    private static final double DAY = 86_400_000;
    private static final double HIGHEST_LEVEL = 50;

    /**
     * What the traffic is like.
     *
     * @param readingRate readings a second, from all sensors together
     * @param disorder the most that an ordinary record is delayed
     * @param lateShare the share of records that are delayed by {@code lateBy} to twice that
     */
    public record Shape(
            int sensors, double readingRate, double orderRate, Duration disorder, double lateShare, Duration lateBy) {}

    private record Pending(long arrival, long sequence, Outgoing message) {}

    private final Settings settings;
    private final Shape shape;
    private final Changes changes;
    private final IdTemplate idTemplate;
    private final SplittableRandom readingRandom;
    private final SplittableRandom orderRandom;
    private final long start;
    private final Queue<Pending> pending =
            new PriorityQueue<>(Comparator.comparingLong(Pending::arrival).thenComparingLong(Pending::sequence));
    private long readings;
    private long orders;
    private long sequence;

    /** Its readings go to the first of the sources. */
    public Traffic(Settings all, Shape shape, long seed, long start) {
        ReadingSource first = all.readingSources().get(0);
        settings = all.forSource(first);
        this.shape = shape;
        this.start = start;
        changes = new Changes(settings);
        idTemplate = settings.sensors().fields().idTemplate();
        readingRandom = new SplittableRandom(seed);
        orderRandom = readingRandom.split();
    }

    /** Gives out what arrives before the time. */
    public void until(long time, Consumer<Outgoing> out) {
        double seconds = (time - start) / 1000.0;
        while (readings < seconds * shape.readingRate()) {
            long arrival = start + (long) (readings * 1000.0 / shape.readingRate());
            queue(arrival, reading(arrival - delay(readingRandom)));
            readings++;
        }
        while (orders < seconds * shape.orderRate()) {
            order(start + (long) (orders * 1000.0 / shape.orderRate()));
            orders++;
        }
        while (!pending.isEmpty() && pending.element().arrival() < time) {
            out.accept(pending.remove().message());
        }
    }

    /** Gives out the order-side records that are still on their way. */
    public void finish(Consumer<Outgoing> out) {
        while (!pending.isEmpty()) {
            out.accept(pending.remove().message());
        }
    }

    /** One order-side record outside the seeded ones. The values are by standard field name. */
    public Outgoing record(StreamDeclaration stream, String orderId, long time, Map<String, Object> values) {
        return changes.insert(stream, orderId, time, values);
    }

    /** The id of the made-up sensor with this name. */
    public String sensorId(String name) {
        return idTemplate.fill(ReadingMessage.madeUpId(idTemplate, name));
    }

    /** One reading outside the seeded ones. */
    public Outgoing reading(String sensorName, long time, Measure measure, double value) {
        return message(sensorName, time).value(measure, value).finish();
    }

    /** Each sensor has its own level, a daily swing and some noise. */
    private Outgoing reading(long time) {
        int sensor = (int) (readings % shape.sensors());
        double swing = 4 * Math.sin(2 * Math.PI * (time / DAY + sensor / 7.0));
        ReadingMessage message = message("sensor_" + (sensor + 1), time);
        for (Measure measure : settings.sensors().measures()) {
            message.value(measure, withinRange(measure, 18 + sensor * 7L % 17 + swing + readingRandom.nextGaussian()));
        }
        return message.finish();
    }

    /** Moves a level of about 10 to 42 into a declared measure's range. */
    private double withinRange(Measure measure, double level) {
        double min = measure.validMin();
        double max = measure.validMax();
        if (!settings.sensors().devices().declaresMeasures() || (min <= 0 && max >= HIGHEST_LEVEL)) {
            return Math.round(10 * level) / 10.0;
        }
        double low = Double.isFinite(min) ? min : max - HIGHEST_LEVEL;
        double span = Math.min(max - low, Double.isFinite(max) ? Double.MAX_VALUE : HIGHEST_LEVEL);
        return Math.max(min, Math.min(max, Math.rint(100 * (low + span * level / HIGHEST_LEVEL)) / 100));
    }

    private ReadingMessage message(String sensorName, long time) {
        SensorSettings sensors = settings.sensors();
        ReadingMessage message =
                new ReadingMessage(sensors).idParts(idTemplate, ReadingMessage.madeUpId(idTemplate, sensorName));
        // An epoch number this large is plainly milliseconds.
        return sensors.epochUnit() == EpochUnit.AUTO && time >= 100_000_000_000L
                ? message.raw(sensors.fields().ts(), Long.toString(time))
                : message.text(sensors.fields().ts(), Times.iso(time));
    }

    /** One to four lines at once; nine orders in ten are paid, most within seconds. */
    private void order(long time) {
        String id = start / 1000 + "-" + (orders + 1);
        BigDecimal total = BigDecimal.ZERO;
        for (int line = 1 + orderRandom.nextInt(4); line > 0; line--) {
            int sku = 1 + orderRandom.nextInt(SKUS);
            int quantity = 1 + orderRandom.nextInt(3);
            BigDecimal amount = BigDecimal.valueOf((199L + sku * 150L) * quantity, 2);
            total = total.add(amount);
            Map<String, Object> values = Map.of(
                    "line_id",
                    "" + line,
                    "sku_id",
                    "sku-" + sku,
                    "quantity",
                    BigDecimal.valueOf(quantity),
                    "amount",
                    amount);
            queue(StreamDeclaration.LINES, id, time + orderRandom.nextInt(500), values);
        }
        queue(
                StreamDeclaration.ORDERS,
                id,
                time,
                Map.of("user_id", "user-" + orderRandom.nextInt(USERS), "total_amount", total));
        if (orderRandom.nextInt(10) > 0) {
            String method = METHODS.get(orderRandom.nextInt(METHODS.size()));
            long paid = time + 1000 + (long) (orderRandom.nextExponential() * 10_000);
            queue(StreamDeclaration.PAYMENTS, id, paid, Map.of("payment_id", "1", "amount", total, "method", method));
        }
    }

    private void queue(StreamDeclaration stream, String orderId, long time, Map<String, Object> values) {
        queue(time + delay(orderRandom), changes.insert(stream, orderId, time, values));
    }

    private void queue(long arrival, Outgoing message) {
        pending.add(new Pending(arrival, sequence++, message));
    }

    private long delay(SplittableRandom random) {
        long lateBy = shape.lateBy().toMillis();
        return random.nextDouble() < shape.lateShare()
                ? lateBy + random.nextLong(lateBy + 1)
                : random.nextLong(shape.disorder().toMillis() + 1);
    }
}
