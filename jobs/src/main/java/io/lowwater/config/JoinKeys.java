package io.lowwater.config;

import io.lowwater.config.JoinSettings.Input;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Declares and reads the settings of the joins. */
final class JoinKeys {
    private static final String UNBOUNDED = "unbounded";

    private static final long EVENT_LOWER = -5_000;

    private JoinKeys() {}

    static List<Setting<?>> ofBuiltIn(StreamDeclaration right) {
        return List.of(lower(right), upper(right), topic(right));
    }

    /** The settings of any declared join, as the manual lists them. */
    static List<Setting<?>> ofDeclared() {
        Declared any = new Declared("NAME");
        return List.of(
                any.side("left"),
                any.side("right"),
                any.key("left"),
                any.key("right"),
                any.composite(),
                any.lower(),
                any.upper(),
                any.type(),
                any.topic());
    }

    /**
     * Change data mirrors tables whose rows belong together by their order id alone, so its default is no bound. Plain events
     * are bounded by default, since their ids may be used again.
     */
    static JoinSettings builtIn(StreamDeclaration right, OrderSettings job, SettingValues values) {
        boolean isChangeData = job.format() != OrderSettings.Format.JSON;
        Setting<Long> lower = lower(right);
        Setting<Long> upper = upper(right);
        return checked(new JoinSettings(
                right.name(),
                right.prefix(),
                right.equals(StreamDeclaration.LINES) ? "dwd_order_detail" : "dwd_payment",
                new Input(StreamDeclaration.ORDERS.name(), true, List.of("order_id"), false),
                new Input(right.name(), false, List.of("order_id"), false),
                values.find(lower).orElse(isChangeData ? -JoinSettings.UNBOUNDED : EVENT_LOWER),
                values.find(upper).orElse(isChangeData ? JoinSettings.UNBOUNDED : eventUpper(right)),
                job.joinType(),
                values.get(topic(right)),
                Stream.of(lower, upper)
                        .filter(bound -> isChangeData && values.find(bound).isEmpty())
                        .map(Setting::key)
                        .toList()));
    }

    static JoinSettings declared(String name, JoinSettings.Type usualType, SettingValues values) {
        Declared keys = new Declared(name);
        List<String> leftKey = values.find(keys.key("left"))
                .or(() -> values.find(keys.key("right")))
                .orElseGet(() -> values.get(keys.key("left")));
        List<String> rightKey = values.find(keys.key("right")).orElse(leftKey);
        boolean isComposite = values.get(keys.composite());
        if (isComposite && (leftKey.size() < 2 || leftKey.size() != rightKey.size())) {
            throw new SettingsException(keys.composite().key()
                    + " is true, so left-key and right-key must each list the same number of fields, at least two");
        }
        return checked(new JoinSettings(
                name,
                JoinSettings.PREFIX + name,
                "dwd_" + name,
                new Input(values.get(keys.side("left")), true, leftKey, isComposite),
                new Input(values.get(keys.side("right")), false, rightKey, isComposite),
                values.get(keys.lower()),
                values.get(keys.upper()),
                values.find(keys.type()).orElse(usualType),
                values.find(keys.topic()).orElse("dwd-" + name.replace('_', '-')),
                List.of()));
    }

    static String format(long bound) {
        return Math.abs(bound) == JoinSettings.UNBOUNDED ? UNBOUNDED : Durations.format(bound);
    }

    private static JoinSettings checked(JoinSettings join) {
        if (join.lower() > join.upper()) {
            throw new SettingsException(join.prefix() + ".lower is above " + join.prefix() + ".upper");
        }
        return join;
    }

    private static long eventUpper(StreamDeclaration right) {
        return (right.equals(StreamDeclaration.LINES) ? Duration.ofSeconds(5) : Duration.ofMinutes(15)).toMillis();
    }

    private static Setting<Long> lower(StreamDeclaration right) {
        return builtInBound(right.prefix() + ".lower", "least", EVENT_LOWER);
    }

    private static Setting<Long> upper(StreamDeclaration right) {
        return builtInBound(right.prefix() + ".upper", "greatest", eventUpper(right));
    }

    private static Setting<Long> builtInBound(String key, String extreme, long forEvents) {
        return bound(
                key,
                "",
                "The " + extreme
                        + " of its time minus the order's, inclusive. Default: `unbounded` for change data, and `"
                        + format(forEvents) + "` for plain JSON.");
    }

    private static Setting<String> topic(StreamDeclaration right) {
        return Setting.topic(
                right.prefix() + ".dwd-topic",
                right.equals(StreamDeclaration.LINES) ? "dwd-order-detail" : "dwd-payment",
                "The topic of orders joined with " + right.name() + ".");
    }

    private static Setting<Long> bound(String key, String fallback, String description) {
        long unbounded = key.endsWith(".lower") ? -JoinSettings.UNBOUNDED : JoinSettings.UNBOUNDED;
        return new Setting<>(
                key,
                fallback,
                description,
                text -> text.equalsIgnoreCase(UNBOUNDED)
                        ? unbounded
                        : Durations.parse(text).toMillis());
    }

    private record Declared(String name) {
        Setting<String> side(String side) {
            return Setting.text(
                    under(side), "", "Its " + side + " side: `orders`, `lines`, `payments` or a declared stream.");
        }

        Setting<List<String>> key(String side) {
            return Setting.fields(
                    under(side + "-key"), "", "The " + side + " side's field to join on. Default: the other side's.");
        }

        Setting<Boolean> composite() {
            return Setting.flag(
                    under("composite-key"),
                    false,
                    "`true` joins on all fields of each side's key together, and not on the first that has a value.");
        }

        Setting<Long> lower() {
            return bound(
                    under("lower"), UNBOUNDED, "The least of the right side's time minus the left side's, inclusive.");
        }

        Setting<Long> upper() {
            return bound(
                    under("upper"),
                    UNBOUNDED,
                    "The greatest of the right side's time minus the left side's, inclusive.");
        }

        Setting<JoinSettings.Type> type() {
            return new Setting<>(
                    under("type"),
                    "",
                    "Overrides `orders.join-type`.",
                    Setting.choice("", JoinSettings.Type.INNER, "").parser());
        }

        Setting<String> topic() {
            return Setting.topic(under("topic"), "", "Its DWD topic. Default: `dwd-NAME`, with `-` for `_`.");
        }

        private String under(String last) {
            return JoinSettings.PREFIX + name + "." + last;
        }
    }
}
