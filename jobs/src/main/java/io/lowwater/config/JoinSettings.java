package io.lowwater.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * One of the two interval joins: orders with their lines, or with their payments.
 *
 * @param lower the least of partner time minus order time, in milliseconds, inclusive
 * @param upper the greatest, inclusive
 * @param topic the DWD topic
 */
public record JoinSettings(OrderStream partners, long lower, long upper, Type type, String topic)
        implements Serializable {

    /** Which unmatched rows the DWD topic carries. Orders are the left side. */
    public enum Type {
        INNER,
        LEFT,
        RIGHT,
        FULL;

        public boolean pads(OrderStream stream) {
            return this == FULL || this == (stream == OrderStream.ORDERS ? LEFT : RIGHT);
        }
    }

    static List<Setting<?>> all(OrderStream partners) {
        return List.of(lower(partners), upper(partners), topic(partners));
    }

    static JoinSettings of(OrderStream partners, Type type, SettingValues values) {
        long lower = values.get(lower(partners)).toMillis();
        long upper = values.get(upper(partners)).toMillis();
        if (lower > upper) {
            throw new SettingsException(
                    lower(partners).key() + " is above " + upper(partners).key());
        }
        return new JoinSettings(partners, lower, upper, type, values.get(topic(partners)));
    }

    /** The earliest time of a partner for a record of the stream at the time. */
    public long earliestPartner(OrderStream stream, long time) {
        return stream == OrderStream.ORDERS ? time + lower : time - upper;
    }

    /** The latest time of a partner for a record of the stream at the time. */
    public long latestPartner(OrderStream stream, long time) {
        return stream == OrderStream.ORDERS ? time + upper : time - lower;
    }

    /** The bounds as settings, to be kept with whatever was computed from them. */
    public Map<String, String> asSettings() {
        return Map.of(
                lower(partners).key(), Durations.format(lower), upper(partners).key(), Durations.format(upper));
    }

    private static Setting<Duration> lower(OrderStream partners) {
        return Setting.signedDuration(
                partners.prefix() + ".lower", "-5s", "The least of its time minus the order's, inclusive.");
    }

    private static Setting<Duration> upper(OrderStream partners) {
        return Setting.signedDuration(
                partners.prefix() + ".upper",
                Defaults.of(partners).upper(),
                "The greatest of its time minus the order's, inclusive.");
    }

    private static Setting<String> topic(OrderStream partners) {
        return Setting.topic(
                partners.prefix() + ".dwd-topic",
                Defaults.of(partners).topic(),
                "The topic of orders joined with " + partners.word() + ".");
    }

    private record Defaults(String upper, String topic) {
        static Defaults of(OrderStream partners) {
            return switch (partners) {
                case LINES -> new Defaults("5s", "dwd-order-detail");
                case PAYMENTS -> new Defaults("15min", "dwd-payment");
                case ORDERS -> throw new IllegalArgumentException("orders are not joined with themselves");
            };
        }
    }
}
